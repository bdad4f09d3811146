package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/api"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// An object is a node of the OpenAPI file, or of a reply.
type object = map[string]any

var document = func() (d object) {
	must(0, yaml.Unmarshal(openAPI, &d))
	return d
}()

// child follows some keys, and gives nil where one is missing.
func child(node object, keys ...string) object {
	for _, key := range keys {
		node, _ = node[key].(object)
	}
	return node
}

func resolved(node object) object {
	reference, ok := node["$ref"].(string)
	if !ok {
		return node
	}
	target := child(document, strings.Split(reference, "/")[1:]...)
	if target == nil {
		panic("nothing is at " + reference)
	}
	return target
}

func listOf(value any) []any {
	list, isList := value.([]any)
	if !isList && value != nil {
		return []any{value}
	}
	return list
}

func hasType(value, name any) bool {
	switch value := value.(type) {
	case float64:
		return name == "number" || (name == "integer" && value == math.Trunc(value))
	case string:
		return name == "string"
	case bool:
		return name == "boolean"
	case []any:
		return name == "array"
	case object:
		return name == "object"
	}
	return name == "null"
}

// conforms is stricter than JSON Schema: it also refuses a field that the schema does not describe.
func conforms(value any, schema object) error {
	described, err := check(value, schema)
	fields, _ := value.(object)
	for name := range fields {
		if err == nil && !slices.Contains(described, name) {
			return fmt.Errorf("%s is not described", name)
		}
	}
	return err
}

// check returns the names of the value's fields that the schema describes.
func check(value any, schema object) (described []string, err error) {
	schema = resolved(schema)
	types, choices := listOf(schema["type"]), listOf(schema["enum"])
	if types != nil && !slices.ContainsFunc(types, func(name any) bool { return hasType(value, name) }) {
		return nil, fmt.Errorf("%v is not of type %v", value, types)
	}
	if choices != nil && !slices.Contains(choices, value) {
		return nil, fmt.Errorf("%v is not among %v", value, choices)
	}
	described, err = checkFields(value, schema)
	for _, part := range listOf(schema["allOf"]) {
		names, partErr := check(value, part.(object))
		described, err = append(described, names...), errors.Join(err, partErr)
	}
	var misfits []error
	for _, option := range listOf(schema["anyOf"]) {
		names, misfit := check(value, option.(object))
		if misfit != nil {
			misfits = append(misfits, misfit)
			continue
		}
		described = append(described, names...)
	}
	if len(misfits) == len(listOf(schema["anyOf"])) {
		err = errors.Join(err, errors.Join(misfits...))
	}
	if items := child(schema, "items"); items != nil {
		for _, item := range listOf(value) {
			err = errors.Join(err, conforms(item, items))
		}
	}
	return described, err
}

func checkFields(value any, schema object) (described []string, err error) {
	fields, _ := value.(object)
	for _, name := range listOf(schema["required"]) {
		if _, ok := fields[name.(string)]; !ok {
			return nil, fmt.Errorf("%s is missing", name)
		}
	}
	for name, field := range fields {
		property := child(schema, "properties", name)
		if property == nil {
			property = child(schema, "additionalProperties")
		}
		if property != nil {
			if err := conforms(field, property); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		if property != nil || schema["additionalProperties"] == true {
			described = append(described, name)
		}
	}
	return described, nil
}

func decoded(text string) (value any) {
	must(0, json.Unmarshal([]byte(text), &value))
	return value
}

func TestOpenAPIListsTheRoutes(t *testing.T) {
	var listed []string
	for path := range child(document, "paths") {
		for method := range child(document, "paths", path) {
			listed = append(listed, strings.ToUpper(method)+" "+path)
		}
	}
	routes := append(slices.Collect(maps.Keys(new(Server).routes())), "GET /healthz")
	slices.Sort(listed)
	slices.Sort(routes)
	if !slices.Equal(listed, routes) {
		t.Errorf("the file lists %q, and the server has %q", listed, routes)
	}
}

func TestOpenAPIListsTheRequestsFields(t *testing.T) {
	for name, request := range map[string]any{
		"Request": infer.Request{}, "AskRequest": api.AskRequest{}, "WhyRequest": api.WhyRequest{},
		"ScoreRequest": api.ScoreRequest{}, "SearchRequest": api.SearchRequest{}, "ConditionsRequest": api.ConditionsRequest{},
	} {
		var fields []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(request)) {
			jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			fields = append(fields, jsonName)
		}
		slices.Sort(fields)
		listed := slices.Sorted(maps.Keys(child(document, "components", "schemas", name, "properties")))
		if !slices.Equal(listed, fields) {
			t.Errorf("openapi.yaml gives %s the fields %q, and it has %q", name, listed, fields)
		}
	}
}

func TestRepliesConformToOpenAPI(t *testing.T) {
	for _, keepsRows := range []bool{true, false} {
		url := start(t, at(built(t, keepsRows)))
		for path := range child(document, "paths") {
			if get := child(document, "paths", path, "get"); get != nil {
				checkReply(t, get, "GET", url+path, "", "200")
				continue
			}
			post := child(document, "paths", path, "post")
			request := child(post, "requestBody", "content", "application/json")
			checkReply(t, post, "POST", url+path, `{"unknown": 1}`, "default")
			for name := range child(request, "examples") {
				body := string(must(json.Marshal(child(request, "examples", name, "value"))))
				if err := conforms(decoded(body), child(request, "schema")); err != nil {
					t.Errorf("the example %s of %s: %v", name, path, err)
				}
				checkReply(t, post, "POST", url+path, body, "200")
			}
		}
	}
}

func checkReply(t *testing.T, operation object, method, url, body, response string) {
	t.Helper()
	status, reply := send(method, url, body)
	if (status == 200) != (response == "200") {
		t.Errorf("%s %s gave %d %s", url, body, status, reply)
		return
	}
	schema := child(resolved(child(operation, "responses", response)), "content", "application/json", "schema")
	if strings.HasSuffix(url, ".yaml") {
		if reply != string(openAPI) {
			t.Errorf("%s is not the file", url)
		}
	} else if err := conforms(decoded(reply), schema); err != nil {
		t.Errorf("%s %s gave %.400s: %v", url, body, reply, err)
	}
}
