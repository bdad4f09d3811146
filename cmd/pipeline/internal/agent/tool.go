package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tablebayes/tablebayes/cmd/pipeline/internal/api"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// A tool is a method, and what an agent is told of it.
type tool struct {
	name, description string
	arguments         map[string]schema
	required          []string
	method            api.Method
	// narrow says how to ask for a smaller result.
	narrow string
}

// A schema is the part of JSON Schema that the tools' arguments need.
type schema struct {
	Type        string   `json:"type"`
	Description string   `json:"description,omitempty"`
	Items       *schema  `json:"items,omitempty"`
	Enum        []string `json:"enum,omitempty"`
}

func text(description string, choices ...string) schema {
	return schema{Type: "string", Description: description, Enum: choices}
}

func texts(description string) schema {
	return schema{Type: "array", Description: description, Items: &schema{Type: "string"}}
}

func integer(description string) schema { return schema{Type: "integer", Description: description} }

// declare writes the tool's entry in the list, for a server of some models.
func (t tool) declare(models []string) *mcp.Tool {
	properties := maps.Clone(t.arguments)
	properties["model"] = text("The model to ask. Each is of one table.", models...)
	required := append([]string{}, t.required...)
	if len(models) > 1 {
		required = append(required, "model")
	}
	return &mcp.Tool{
		Name:        t.name,
		Description: t.description,
		InputSchema: map[string]any{
			"type": "object", "properties": properties, "required": required, "additionalProperties": false,
		},
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}
}

// read checks the names of a call's arguments, and that lists are lists. An argument that is null counts as absent.
func (t tool) read(body json.RawMessage) (map[string]json.RawMessage, error) {
	args := map[string]json.RawMessage{}
	if len(body) > 0 {
		if err := api.Decode(body, &args); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(args, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for _, name := range slices.Sorted(maps.Keys(args)) {
		argument, known := t.arguments[name]
		if !known && name != "model" {
			choices := slices.Sorted(maps.Keys(t.arguments))
			return nil, fault.Input("%s has no argument %q; it takes %q", t.name, name, choices)
		}
		if argument.Type == "array" && args[name][0] != '[' {
			return nil, fault.Input("%s must be a list, even of one item", fault.Option(name))
		}
	}
	for _, name := range t.required {
		if args[name] == nil {
			return nil, fault.Input("%s needs %s. %s", t.name, fault.Option(name), t.arguments[name].Description)
		}
	}
	return args, nil
}

// defaultGroups is how many groups are listed unless the agent asks for another number. The result has their count.
const defaultGroups = 50

func query(ctx context.Context, service *api.Service, body []byte) (any, error) {
	var request infer.Request
	if err := api.Decode(body, &request); err != nil {
		return nil, err
	}
	if len(request.By) > 0 {
		request.Limit = cmp.Or(request.Limit, defaultGroups)
	}
	return service.Query(ctx, request)
}
