package tablebayes_test

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tablebayes/tablebayes/"

// dependencies maps each package of the module to all that it imports, directly or not.
func dependencies(t *testing.T) map[string][]string {
	t.Helper()
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), module, "")) {
		fields := strings.Fields(line)
		all[fields[0]] = fields[1:]
	}
	return all
}

// layer numbers the public folders from the bottom up. Other packages have none.
func layer(pkg string) (int, bool) {
	folder, _, _ := strings.Cut(pkg, "/")
	n, ok := map[string]int{"arrowbn": 0, "artifacts": 1, "premises": 1, "index": 1, "stages": 2, "pipeline": 3, "sql": 3, "cmd": 4}[folder]
	return n, ok && pkg != "index/suffixarray"
}

func stage(pkg string) string {
	if parts := strings.Split(pkg, "/"); parts[0] == "stages" {
		return parts[1]
	}
	return ""
}

func TestImportsPointOneWay(t *testing.T) {
	allowed := map[string]string{"elicit": "structure", "ask": "infer", "validate": "infer"}
	all := dependencies(t)
	if len(all["cmd/pipeline"]) == 0 {
		t.Fatal("go list found no program")
	}
	for pkg, deps := range all {
		own, ok := layer(pkg)
		if !ok {
			continue
		}
		for _, dep := range deps {
			if other, ok := layer(dep); ok && other > own {
				t.Errorf("%s imports %s, which lies above it", pkg, dep)
			}
			if from, to := stage(pkg), stage(dep); from != "" && to != "" && from != to && allowed[from] != to {
				t.Errorf("stage %s imports stage %s; stages meet in pipeline", from, to)
			}
		}
	}
}

func TestDriversStayInThePrograms(t *testing.T) {
	drivers := []string{"gocloud.dev/blob/s3blob", "gocloud.dev/blob/gcsblob", "gocloud.dev/blob/azureblob", "github.com/apache/spark-connect-go"}
	for pkg, deps := range dependencies(t) {
		forbidden := drivers
		if pkg == "sql/extension" {
			forbidden = append(slices.Clip(drivers), "github.com/duckdb/") // its host is DuckDB already
		} else if n, ok := layer(pkg); !ok || n == 4 || pkg == "stages/scan/spark" {
			continue
		}
		for _, dep := range deps {
			if slices.ContainsFunc(forbidden, func(prefix string) bool { return strings.HasPrefix(dep, prefix) }) {
				t.Errorf("%s imports %s", pkg, dep)
			}
		}
	}
}

func TestAnswersNeedNoCgo(t *testing.T) {
	build := exec.Command("go", "build", "-trimpath", "./arrowbn", "./premises", "./artifacts", "./stages/infer")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
