package tablebayes_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

const module = "github.com/tablebayes/tablebayes/"

// A goPackage is one of the module's packages, as go list describes it.
type goPackage struct {
	ImportPath                         string
	Imports, TestImports, XTestImports []string
	// Deps is all that the package imports, directly or not, apart from its tests.
	Deps []string
}

var goList = sync.OnceValues(exec.Command("go", "list", "-tags", "integration",
	"-json=ImportPath,Imports,TestImports,XTestImports,Deps", "./...").Output)

// packages returns every package below the root, by its path within the module.
func packages(t *testing.T) map[string]goPackage {
	t.Helper()
	out, err := goList()
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]goPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if name, ok := strings.CutPrefix(p.ImportPath, module); ok {
			all[name] = p
		}
	}
	if len(all["cmd/pipeline"].Deps) == 0 {
		t.Fatal("go list found no program")
	}
	return all
}

// ours keeps the imports that are this module's, by their paths within it.
func ours(imports ...[]string) (names []string) {
	for _, imported := range slices.Concat(imports...) {
		if name, ok := strings.CutPrefix(imported, module); ok {
			names = append(names, name)
		}
	}
	return names
}

func within(pkg, folder string) bool {
	return folder == "." || pkg == folder || strings.HasPrefix(pkg, folder+"/")
}

// home is the folder that a package belongs to: the one whose internal/ it is in, or else its own.
func home(pkg string) string {
	folder, _, _ := strings.Cut("./"+pkg, "/internal/")
	return path.Clean(folder)
}

// layers numbers the top folders from the bottom up. A folder's internal packages share its layer. Those of the
// top internal/ lie below the stages, and each lies as low as what it imports.
var layers = map[string]int{
	"arrowbn":   0,
	"artifacts": 1, "premises": 1, "index": 1, "internal": 1,
	"stages":   2,
	"pipeline": 3, "sql": 3,
	"cmd": 4, "bench": 4,
}

func topFolder(pkg string) string {
	folder, _, _ := strings.Cut(pkg, "/")
	return folder
}

func TestImportsPointDown(t *testing.T) {
	for pkg, p := range packages(t) {
		layer, known := layers[topFolder(pkg)]
		if !known {
			t.Errorf("%s is in no layer", pkg)
			continue
		}
		// Deps is transitive, so what a package reaches through the top internal/ is checked too.
		for _, dep := range ours(p.Deps) {
			if topFolder(dep) != "internal" && layers[topFolder(dep)] > layer {
				t.Errorf("%s imports %s, which lies above it", pkg, dep)
			}
		}
	}
}

func TestStagesMeetInPipeline(t *testing.T) {
	allowed := map[string]string{"elicit": "structure", "ask": "infer", "validate": "infer"}
	stage := func(pkg string) string { return topFolder(strings.TrimPrefix(pkg, "stages/")) }
	for pkg, p := range packages(t) {
		for _, dep := range ours(p.Deps) {
			if !within(pkg, "stages") || !within(dep, "stages") || within(dep, "stages/internal") {
				continue
			}
			from, to := stage(pkg), stage(dep)
			if from != to && allowed[from] != to {
				t.Errorf("%s imports %s, which is another stage", pkg, dep)
			}
		}
	}
}

func TestInternalPackagesLiveWithTheirUsers(t *testing.T) {
	all := packages(t)
	// lowest gives, for each package, the lowest folder that holds all of its users.
	lowest := map[string]string{}
	for user, p := range all {
		for _, used := range ours(p.Imports, p.TestImports, p.XTestImports) {
			if within(user, used) {
				continue
			}
			if lowest[used] == "" {
				lowest[used] = home(user)
			}
			for !within(home(user), lowest[used]) {
				lowest[used] = path.Dir(lowest[used])
			}
		}
	}
	for pkg, folder := range lowest {
		isInternal := home(pkg) != pkg
		if isInternal && folder != home(pkg) {
			t.Errorf("only %s uses %s; move it to %[1]s/internal", folder, pkg)
		}
	}
}

func TestFewPackagesAreShared(t *testing.T) {
	const most = 20
	var shared []string
	for pkg := range packages(t) {
		if within(pkg, "internal") {
			shared = append(shared, pkg)
		}
	}
	if len(shared) > most {
		slices.Sort(shared)
		t.Errorf("the top internal/ has %d packages, and may have %d: %v", len(shared), most, shared)
	}
}

func TestDriversStayInThePrograms(t *testing.T) {
	drivers := []string{
		"gocloud.dev/blob/s3blob", "google.golang.org/api/storage", "gocloud.dev/blob/azureblob",
		"github.com/apache/spark-connect-go",
	}
	mayImportDrivers := []string{"cmd/pipeline", "cmd/pipeline/internal/cloud", "stages/scan/spark"}
	for pkg, p := range packages(t) {
		if slices.Contains(mayImportDrivers, pkg) {
			continue
		}
		forbidden := drivers
		if pkg == "sql/extension" {
			forbidden = append(slices.Clip(drivers), "github.com/duckdb/") // its host is DuckDB already
		}
		for _, dep := range p.Deps {
			if slices.ContainsFunc(forbidden, func(prefix string) bool { return strings.HasPrefix(dep, prefix) }) {
				t.Errorf("%s imports %s", pkg, dep)
			}
		}
	}
}

// Each of these would add over 15 MB to the program, and a minute to its first build.
func TestTheProgramLinksNoGiant(t *testing.T) {
	giants := []string{"cloud.google.com/go/storage", "github.com/apache/arrow-go/v18/arrow/compute"}
	for _, dep := range packages(t)["cmd/pipeline"].Deps {
		if slices.Contains(giants, dep) {
			t.Errorf("the program imports %s; `go mod why` shows by what path", dep)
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
