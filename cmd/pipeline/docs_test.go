package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	checkout     = "../.."
	demoBuild    = "pipeline build --table fixtures/airlines.parquet --config fixtures/airlines.yaml"
	showExitCode = "echo $?"
)

var rewrite = flag.Bool("rewrite", false, "write the real output of the manual's examples into its pages")

var (
	fenced  = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	invoked = regexp.MustCompile(`(?m)^pipeline (.*)$`)
	linked  = regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	headed  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	// progressLine is what a terminal would show as a bar, and a line of --log-format json.
	progressLine = regexp.MustCompile(`(?m)^((started|working) stage=|\{"time":).*\n`)
)

func manual(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(checkout + "/docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(pages, checkout+"/README.md", checkout+"/CHANGELOG.md", checkout+"/CONTRIBUTING.md")
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// workspace returns a directory that has the fixtures, as the root of a clone does.
func workspace(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	fixtures, err := filepath.Abs(checkout + "/fixtures")
	if err == nil {
		err = os.Symlink(fixtures, filepath.Join(dir, "fixtures"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// tryShell runs a command line, and returns its stdout and stderr together, and its exit code. TestMain has put
// the program on PATH.
func tryShell(t *testing.T, dir, command string, env ...string) (string, int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", command)
	cmd.Dir = dir
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
	out, err := cmd.CombinedOutput()
	var exit *exec.ExitError
	if err != nil && !errors.As(err, &exit) {
		t.Fatalf("%s\n%v", command, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// runShell runs a command that must succeed.
func runShell(t *testing.T, dir, command string, env ...string) string {
	t.Helper()
	out, code := tryShell(t, dir, command, env...)
	if code != 0 {
		t.Fatalf("%s\nexit code %d\n%s", command, code, out)
	}
	return out
}

// TestManualCommands runs each page's examples in order, from where `make demo` ends, and checks the output that
// the page shows. One page is run by its name, and -rewrite puts what was printed into the page:
//
//	go test ./cmd/pipeline -run ManualCommands/questions.md -rewrite
func TestManualCommands(t *testing.T) {
	demo := workspace(t)
	demoBuilt := false
	for _, page := range manual(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			text := textOf(t, page)
			examples := examplesOf(text)
			dir := workspace(t)
			if needsDemo(examples) {
				if !demoBuilt {
					runShell(t, demo, demoBuild)
					demoBuilt = true
				}
				runShell(t, dir, `cp -R "$DEMO/airlines.bn" .`, "DEMO="+demo)
			}
			checkFlags(t, dir, text)
			mended := runExamples(t, dir, text, examples)
			if *rewrite && mended != text {
				if err := os.WriteFile(page, []byte(mended), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

// needsDemo reports whether the examples use the model of the flights without building it first.
func needsDemo(examples []example) bool {
	for _, e := range examples {
		if e.command == demoBuild {
			return false
		}
		if strings.Contains(e.command, "airlines.bn") {
			return true
		}
	}
	return false
}

// checkFlags checks the commands and flags of the sh blocks, which need a server of the reader's own to run.
func checkFlags(t *testing.T, dir, page string) {
	t.Helper()
	for _, block := range fenced.FindAllStringSubmatch(page, -1) {
		if block[1] != "sh" {
			continue
		}
		for _, command := range invoked.FindAllStringSubmatch(block[2], -1) {
			name, rest, _ := strings.Cut(command[1], " ")
			help := runShell(t, dir, "pipeline "+name+" --help "+rest)
			if !strings.Contains(help, "pipeline "+name) {
				t.Errorf("there is no command %q", name)
			}
		}
	}
}

// runExamples returns the page with the real output in place of any that it shows wrongly. An example may fail
// only where the next one shows its exit code.
func runExamples(t *testing.T, dir, page string, examples []example) string {
	t.Helper()
	var mended strings.Builder
	copied, code := 0, 0
	for i, e := range examples {
		var printed string
		if e.command == showExitCode {
			printed, code = strconv.Itoa(code), 0
		} else {
			printed, code = tryShell(t, dir, e.command)
		}
		codeIsShown := i+1 < len(examples) && examples[i+1].command == showExitCode
		if code != 0 && !codeIsShown {
			t.Fatalf("$ %s\nexit code %d\n%s", e.command, code, printed)
		}
		printed = strings.ReplaceAll(progressLine.ReplaceAllString(printed, ""), dir, "~")
		shown := page[e.start:e.end]
		if shows(shown, printed) {
			continue
		}
		if !*rewrite {
			t.Errorf("$ %s\nThe page shows:\n%s\nThe command printed (-rewrite puts it in the page):\n%s",
				e.command, shown, printed)
		}
		mended.WriteString(page[copied:e.start] + abridge(printed, shown))
		copied = e.end
	}
	return mended.String() + page[copied:]
}

func TestManualLinks(t *testing.T) {
	readme := textOf(t, checkout+"/README.md")
	for _, page := range manual(t) {
		name := filepath.Base(page)
		if filepath.Base(filepath.Dir(page)) == "docs" && !strings.Contains(readme, "(docs/"+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, link := range linked.FindAllStringSubmatch(fenced.ReplaceAllString(textOf(t, page), ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.Contains(anchors(textOf(t, target)), link[2]) {
				t.Errorf("%s: %s has no heading %q", page, target, link[2])
			}
		}
	}
}

func anchors(page string) (names []string) {
	plain := strings.NewReplacer(" ", "-", "`", "", ",", "", ".", "", "'", "")
	for _, heading := range headed.FindAllStringSubmatch(page, -1) {
		names = append(names, plain.Replace(strings.ToLower(heading[1])))
	}
	return names
}
