package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const checkout = "../.."

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	prompted = regexp.MustCompile(`(?m)^\$ (.*<<EOF\n(?s:.*?)\nEOF|.*)$`)
	invoked  = regexp.MustCompile(`(?m)^pipeline (.*)$`)
	linked   = regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	headed   = regexp.MustCompile(`(?m)^#+ (.*)$`)
)

func manual(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(checkout + "/docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	return append(pages, checkout+"/README.md")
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

// runShell runs a command that must succeed. TestMain has put the program on PATH.
func runShell(t *testing.T, dir, command string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", command)
	cmd.Dir, cmd.Env = dir, append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}, env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v\n%s", command, err, out)
	}
	return string(out)
}

// TestManualCommands runs each page's console blocks in order, from where `make demo` ends. The sh blocks
// need a server of the reader's own, so only their commands and flags are checked.
func TestManualCommands(t *testing.T) {
	demo := workspace(t)
	runShell(t, demo, "pipeline build --table fixtures/airlines.parquet --config fixtures/airlines.yaml")
	for _, page := range manual(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			dir := workspace(t)
			runShell(t, dir, `cp -R "$DEMO/airlines.bn" .`, "DEMO="+demo)
			for _, block := range fenced.FindAllStringSubmatch(textOf(t, page), -1) {
				switch block[1] {
				case "console":
					for _, command := range prompted.FindAllStringSubmatch(block[2], -1) {
						runShell(t, dir, command[1])
					}
				case "sh":
					for _, command := range invoked.FindAllStringSubmatch(block[2], -1) {
						name, rest, _ := strings.Cut(command[1], " ")
						if help := runShell(t, dir, "pipeline "+name+" --help "+rest); !strings.Contains(help, "pipeline "+name) {
							t.Errorf("there is no command %q", name)
						}
					}
				}
			}
		})
	}
}

func TestManualLinks(t *testing.T) {
	readme := textOf(t, checkout+"/README.md")
	for _, page := range manual(t) {
		if name := filepath.Base(page); name != "README.md" && !strings.Contains(readme, "(docs/"+name+")") {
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
