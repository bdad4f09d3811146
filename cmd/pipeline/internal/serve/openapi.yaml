openapi: 3.1.0
info:
  title: tablebayes
  version: "1"
  description: >-
    Questions to the model that `pipeline serve` has open. Within /v1, replies may gain fields and requests may gain
    optional ones, but none is removed or changes its meaning. Conditions and aggregates are SQL text.
servers:
  - url: http://127.0.0.1:8471
security:
  - bearer: []
  - address: []
paths:
  /healthz:
    get:
      operationId: health
      summary: Whether the server is up, with a run open
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {type: string, enum: [ok]}}}
  /v1/openapi.yaml:
    get:
      operationId: openapi
      summary: This file
      responses:
        "200": {description: This file., content: {application/yaml: {}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/run:
    get:
      operationId: run
      summary: The run that answers
      responses:
        "200": {description: The run., content: {application/json: {schema: {$ref: "#/components/schemas/Run"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/describe:
    get:
      operationId: describe
      summary: The columns, with their values and units
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/Description"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/query:
    post:
      operationId: query
      summary: A probability, an aggregate, a distribution, groups or a comparison
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Request"}
            examples:
              probability: {value: {target: "lung = 'yes'", given: "smoke = 'yes'"}}
              distribution: {value: {target: xray, order: asc, limit: 2}}
              aggregate: {value: {target: avg(age)}}
              groups: {value: {target: "lung = 'yes'", by: [smoke]}}
              distributions: {value: {target: lung, by: [smoke]}}
              comparison: {value: {target: "lung = 'yes'", given: "smoke = 'yes'", versus: "smoke = 'no'"}}
              explanation: {value: {target: "lung = 'yes'", given: "smoke = 'yes'", kind: explanation}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/ask:
    post:
      operationId: ask
      summary: A question in English, read by the built-in translator
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AskRequest"}
            examples:
              probability: {value: {question: "How likely is it that lung is yes when smoke is yes?"}}
      responses:
        "200": {description: The answer., content: {application/json: {schema: {$ref: "#/components/schemas/Asked"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/why:
    post:
      operationId: why
      summary: A target's drivers, and the segments in which it is highest
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/WhyRequest"}
            examples:
              rate: {value: {target: "lung = 'yes'", exclude: [either]}}
      responses:
        "200": {description: The drivers., content: {application/json: {schema: {$ref: "#/components/schemas/Why"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/score:
    post:
      operationId: score
      summary: Scores for some rows
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ScoreRequest"}
            examples:
              risk: {value: {target: "lung = 'yes'", reasons: 2, rows: [{smoke: "yes", xray: "yes"}, {smoke: pipe}]}}
              prediction: {value: {predict: xray, surprise: true, rows: [{smoke: "yes", lung: "yes"}]}}
      responses:
        "200": {description: The scores., content: {application/json: {schema: {$ref: "#/components/schemas/Scores"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/search:
    post:
      operationId: search
      summary: Premises and insights, by their words
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/SearchRequest"}
            examples:
              words: {value: {text: smoke lung, limit: 3}}
      responses:
        "200": {description: The best first., content: {application/json: {schema: {$ref: "#/components/schemas/Found"}}}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/conditions:
    post:
      operationId: conditions
      summary: Some conditions checked, joined into one given, and split by column
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/ConditionsRequest"}
            examples:
              two: {value: {conditions: ["smoke = 'yes' -- smokers", "tub = 'yes' OR lung = 'yes'"]}}
      responses:
        "200": {description: The given., content: {application/json: {schema: {$ref: "#/components/schemas/Given"}}}}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer}
    address: {type: apiKey, in: query, name: token}
  responses:
    Failure:
      description: >-
        The status is 400 for the kind input (413 if the request is too large), 401 for unauthorized, 403 for
        forbidden, 422 for no_answer and impossible, 500 for internal, and 503 for timeout.
      content:
        application/json:
          schema:
            type: object
            required: [error, kind]
            properties:
              error: {type: string, description: What is wrong and how to mend it. Its wording may change.}
              kind: {type: string, enum: [input, no_answer, impossible, unauthorized, forbidden, timeout, internal]}
  schemas:
    Names: {type: array, items: {type: string}}
    Texts: {type: object, additionalProperties: {type: string}}
    MaybeNumber: {type: [number, "null"]}
    RowCount: {type: [integer, "null"], description: It is null where the model keeps no rows.}
    Request:
      type: object
      additionalProperties: false
      required: [target]
      properties:
        target: {type: string, description: "A condition, an aggregate such as avg(x), or a column's name."}
        given: {type: string, description: A condition.}
        do: {$ref: "#/components/schemas/Names", description: "Settings, COLUMN=VALUE, that are imposed."}
        adjust: {$ref: "#/components/schemas/Names", description: The columns to adjust for under do.}
        by: {$ref: "#/components/schemas/Names", description: Columns or expressions to group by.}
        versus: {type: string, description: A condition that takes the given's place in a second answer.}
        order: {type: string, enum: [desc, asc, group]}
        limit: {type: integer, description: The most groups or values to list.}
        columns: {$ref: "#/components/schemas/Names", description: The only columns that may be drivers.}
        exclude: {$ref: "#/components/schemas/Names", description: Columns that may not be drivers.}
        kind:
          type: string
          description: By default the other fields decide.
          enum: [probability, distribution, states, explanation, value, groups, comparison, why]
    AskRequest:
      type: object
      additionalProperties: false
      required: [question]
      properties:
        question: {type: string}
    WhyRequest:
      type: object
      additionalProperties: false
      required: [target]
      properties:
        target: {type: string, description: "A condition, avg(x), a column, or a declared target's name."}
        given: {type: string}
        columns: {$ref: "#/components/schemas/Names"}
        exclude: {$ref: "#/components/schemas/Names"}
    ScoreRequest:
      type: object
      additionalProperties: false
      required: [rows]
      properties:
        rows:
          type: array
          description: A column that a row lacks is unobserved, and one that is null is NULL.
          items: {type: object, additionalProperties: true}
        target: {type: string, description: A condition or a declared target's name. It adds probability.}
        reasons: {type: integer, description: How many reasons to give for each probability.}
        predict: {type: string, description: A column to predict.}
        surprise: {type: boolean}
        given_columns: {$ref: "#/components/schemas/Names", description: The only columns to take as evidence.}
    SearchRequest:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: {type: string}
        target: {type: string, description: Only those about this variable.}
        kind: {type: string, enum: [premise, insight]}
        limit: {type: integer, default: 10}
    ConditionsRequest:
      type: object
      additionalProperties: false
      required: [conditions]
      properties:
        conditions: {$ref: "#/components/schemas/Names"}
    Result:
      anyOf:
        - $ref: "#/components/schemas/Probability"
        - $ref: "#/components/schemas/Explanation"
        - $ref: "#/components/schemas/Aggregate"
        - $ref: "#/components/schemas/Distribution"
        - $ref: "#/components/schemas/Groups"
        - $ref: "#/components/schemas/Comparison"
        - $ref: "#/components/schemas/Why"
    Basis:
      type: object
      required: [target, given, matched, kept_rows, total_rows, warnings, run_id]
      properties:
        target: {type: string}
        given: {type: string}
        matched: {$ref: "#/components/schemas/RowCount"}
        kept_rows: {type: integer}
        total_rows: {type: integer}
        warnings:
          type: array
          items: {type: object, required: [code, message], properties: {code: {type: string}, message: {type: string}}}
        adjusted_for: {$ref: "#/components/schemas/Names"}
        run_id: {type: string}
    Estimate:
      type: object
      description: The best estimate with its 90% interval, the network's own answer, and the rows that meet the target.
      required: [probability, low, high, network, hits]
      properties:
        probability: {type: number}
        low: {$ref: "#/components/schemas/MaybeNumber"}
        high: {$ref: "#/components/schemas/MaybeNumber"}
        network: {type: number}
        prior: {type: number, description: "What the matching rows were blended with, if not the network's answer."}
        hits: {$ref: "#/components/schemas/RowCount"}
    Contrast:
      type: object
      description: The best estimate with its 90% interval, and what SQL gives on the matching rows.
      required: [value, low, high, counted]
      properties:
        value: {$ref: "#/components/schemas/MaybeNumber"}
        low: {$ref: "#/components/schemas/MaybeNumber"}
        high: {$ref: "#/components/schemas/MaybeNumber"}
        counted: {$ref: "#/components/schemas/MaybeNumber"}
    Measure:
      allOf: [{$ref: "#/components/schemas/Contrast"}]
      properties:
        network: {$ref: "#/components/schemas/MaybeNumber"}
        text: {type: string, description: "The value written out, if it is a date or a time."}
        target_nulls: {$ref: "#/components/schemas/RowCount"}
    Probability:
      allOf: [{$ref: "#/components/schemas/Basis"}, {$ref: "#/components/schemas/Estimate"}]
      properties:
        target_nulls: {$ref: "#/components/schemas/RowCount"}
    Explanation:
      allOf: [{$ref: "#/components/schemas/Probability"}]
      required: [baseline, effects, premises]
      properties:
        baseline: {type: number}
        effects:
          type: array
          items:
            type: object
            properties:
              condition: {type: string}
              contribution: {type: number}
              alone: {type: number}
              without: {type: number}
              change: {type: number}
        premises:
          type: array
          items: {allOf: [{$ref: "#/components/schemas/Premise"}], properties: {weight: {type: number}}}
    Aggregate:
      allOf: [{$ref: "#/components/schemas/Basis"}, {$ref: "#/components/schemas/Measure"}]
    States:
      type: array
      items: {allOf: [{$ref: "#/components/schemas/Estimate"}], required: [state], properties: {state: {type: string}}}
    Distribution:
      allOf: [{$ref: "#/components/schemas/Basis"}]
      required: [distribution]
      properties:
        distribution: {$ref: "#/components/schemas/States"}
    Group:
      allOf: [{$ref: "#/components/schemas/Measure"}]
      properties:
        by: {type: object, additionalProperties: true}
        given: {type: string}
        probability: {type: number}
        hits: {type: integer}
        matched: {$ref: "#/components/schemas/RowCount"}
        distribution: {$ref: "#/components/schemas/States"}
    Groups:
      allOf: [{$ref: "#/components/schemas/Basis"}]
      required: [by, groups, group_count]
      properties:
        by: {$ref: "#/components/schemas/Names"}
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
        group_count: {type: integer}
    Comparison:
      allOf: [{$ref: "#/components/schemas/Basis"}]
      required: [versus, groups, difference, ratio]
      properties:
        versus: {type: string}
        groups: {type: array, items: {$ref: "#/components/schemas/Group"}}
        difference: {$ref: "#/components/schemas/Contrast"}
        ratio: {$ref: "#/components/schemas/Contrast"}
    Subgroup:
      type: object
      required: [condition, rate, rows, share]
      properties:
        condition: {type: string}
        rate: {type: number}
        rows: {$ref: "#/components/schemas/RowCount"}
        share: {type: number}
    DriverValue:
      allOf: [{$ref: "#/components/schemas/Subgroup"}]
      properties:
        value: {type: string}
    Why:
      allOf: [{$ref: "#/components/schemas/Basis"}]
      required: [outcome, measure, overall, drivers, segments]
      properties:
        outcome: {type: string}
        measure: {type: string, enum: [rate, average]}
        overall: {type: number}
        drivers:
          type: array
          items:
            type: object
            required: [column, importance, alone, highest, lowest]
            properties:
              column: {type: string}
              importance: {type: number}
              alone: {type: number}
              echoes: {type: string}
              only_with: {type: string}
              highest: {$ref: "#/components/schemas/DriverValue"}
              lowest: {$ref: "#/components/schemas/DriverValue"}
        segments:
          type: array
          items: {allOf: [{$ref: "#/components/schemas/Subgroup"}], properties: {overall: {type: number}}}
    Asked:
      allOf: [{$ref: "#/components/schemas/Result"}]
      required: [request, reading, passed_over, answer]
      properties:
        request: {$ref: "#/components/schemas/Request", description: "The reading, as /v1/query takes it."}
        reading: {type: string}
        passed_over: {$ref: "#/components/schemas/Names"}
        answer: {type: string, description: The answer in a sentence.}
    Scores:
      type: object
      required: [rows, unseen, run_id]
      properties:
        rows:
          type: array
          description: In the request's order. A row that cannot happen has null scores.
          items:
            type: object
            properties:
              probability: {$ref: "#/components/schemas/MaybeNumber"}
              reasons:
                type: [array, "null"]
                items:
                  type: object
                  properties: {column: {type: string}, value: {type: [string, "null"]}, contribution: {type: number}}
              prediction: {type: [string, "null"]}
              prediction_probability: {$ref: "#/components/schemas/MaybeNumber"}
              prediction_value: {type: [string, "null"]}
              prediction_number: {$ref: "#/components/schemas/MaybeNumber"}
              surprise: {$ref: "#/components/schemas/MaybeNumber"}
              surprise_column: {type: [string, "null"]}
        unseen:
          type: object
          description: Counts of the categories that the model does not list, by column and then by value.
          additionalProperties: {type: object, additionalProperties: {type: integer}}
        run_id: {type: string}
    Premise:
      type: object
      properties:
        id: {type: string}
        target: {type: string}
        conditions:
          type: array
          description: A range lists its variable once for each state, and any of those will do.
          items: {type: object, properties: {variable: {type: string}, state: {type: string}}}
        distribution: {type: array, items: {type: object, properties: {state: {type: string}, probability: {type: number}}}}
        support: {type: integer}
        kl: {type: number}
        text_numeric: {type: string}
        text_natural: {type: string}
        rank: {type: integer}
    Found:
      type: object
      required: [hits, run_id]
      properties:
        hits:
          type: array
          items:
            allOf: [{$ref: "#/components/schemas/Premise"}]
            properties: {kind: {type: string, enum: [premise, insight]}, score: {type: number}}
        run_id: {type: string}
    Given:
      type: object
      required: [given, parts]
      properties:
        given: {type: string}
        parts:
          type: array
          items:
            type: object
            required: [sql]
            properties:
              sql: {type: string}
              column: {type: string, description: It is missing where the part is on several columns.}
              states: {type: array, items: {type: integer}, description: "The states that it selects, if it cuts none."}
              impossible: {type: boolean}
    Run:
      type: object
      required: [run_id, created]
      properties:
        run_id: {type: string}
        created: {type: string, format: date-time}
    Description:
      allOf: [{$ref: "#/components/schemas/Run"}]
      required: [total_rows, kept_rows, columns]
      properties:
        subject: {type: string}
        total_rows: {type: integer}
        kept_rows: {type: integer}
        skipped: {$ref: "#/components/schemas/Texts"}
        targets: {$ref: "#/components/schemas/Texts"}
        terms: {$ref: "#/components/schemas/Texts"}
        columns:
          type: array
          items:
            type: object
            required: [name, kind, states]
            properties:
              name: {type: string}
              kind: {type: string, enum: [number, integer, boolean, text, date, timestamp, time]}
              description: {type: string}
              unit: {type: string}
              synonyms: {$ref: "#/components/schemas/Names"}
              min: {type: string}
              max: {type: string}
              values: {$ref: "#/components/schemas/Names"}
              labels: {$ref: "#/components/schemas/Texts"}
              states:
                type: array
                items: {type: object, properties: {label: {type: string}, condition: {type: string}, share: {type: number}}}
