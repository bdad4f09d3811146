package pipeline

import (
	"fmt"
	"strings"

	"github.com/tablebayes/tablebayes/internal/duck"
	"github.com/tablebayes/tablebayes/internal/rowscore"
)

// reasonsCall is scoreCall for reasons. They are one list, unless spreadReasons has given each its own columns.
func reasonsCall(output rowscore.Output, arguments string) (call, parts string) {
	list := duck.Quote(output.Names[0])
	call = fmt.Sprintf("list_slice(bn_explain(%s), 1, %d) AS %s", arguments, output.Reasons, list)
	if len(output.Names) == 1 {
		return call, list
	}
	fields := []string{"column", "value", "contribution"}
	var selected []string
	for i, name := range output.Names {
		rank, field := i/len(fields)+1, fields[i%len(fields)]
		part := fmt.Sprintf("struct_extract(%s[%d], '%s')", list, rank, field)
		selected = append(selected, part+" AS "+duck.Quote(name))
	}
	return call, strings.Join(selected, ", ")
}

// spreadReasons gives each of a job's reasons three columns, for a format that has no lists.
func spreadReasons(job *rowscore.Job, prefix string, columns []string) error {
	for i := range job.Outputs {
		output := &job.Outputs[i]
		if output.Reasons == 0 {
			continue
		}
		output.Names = nil
		for rank := 1; rank <= output.Reasons; rank++ {
			name := fmt.Sprint(prefix, "reason_", rank)
			output.Names = append(output.Names, name, name+"_value", name+"_contribution")
		}
		if err := output.CheckNames(columns); err != nil {
			return err
		}
	}
	return nil
}
