package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/stages/elicit"
)

// recorded is the options as a manifest holds them. Of the LLM's it has only what tells one model from
// another, since an endpoint's path may hold a secret.
type recorded struct {
	Config
	// KeptRuns is KeepRuns with its default filled in, for updates to follow.
	KeptRuns int    `json:"keep_runs,omitempty"`
	LLMModel string `json:"llm_model,omitempty"`
	// LLMHost is set where vectors are stored, or where the endpoint chooses the model.
	LLMHost string `json:"llm_host,omitempty"`
}

func (j *job) record() json.RawMessage {
	r := recorded{Config: j.Config}
	r.Profile, r.HoldOut = j.profile(), new(j.holdOut())
	r.KeptRuns = cmp.Or(j.KeepRuns, layout.DefaultKeepRuns)
	r.Related = withFullPaths(j.Related)
	r.SQL = queryDigest(j.SQL)
	r.Table = "" // the manifest's source has it, without any secret
	asks := elicit.Handles(j.Structure.Search)
	if asks {
		r.LLMModel = j.LLM.Model
		if client, err := j.client(); err == nil { // the search reports the error
			r.LLMModel = client.Model() // which the environment may have named
		}
	}
	if endpoint, err := url.Parse(j.LLM.URL); err == nil && (j.Embed != "" || (asks && r.LLMModel == "")) {
		r.LLMHost = endpoint.Host
	}
	text, _ := json.Marshal(r) // Validate has ruled out NaN
	return text
}

// compareWithCurrent says why the model needs a new run, or returns the current run if it does not.
// It gives neither for a new model.
func (j *job) compareWithCurrent(next *artifacts.Manifest) (changes []string, unchanged *Result) {
	if _, err := artifacts.Current(j.Out); err != nil {
		return nil, nil
	}
	run, err := artifacts.Open(j.Out)
	if err == nil {
		defer run.Close()
		if changes = differences(run.Manifest(), *next); len(changes) == 0 && j.Force {
			changes = []string{"the build was forced"}
		}
		if len(changes) == 0 {
			if unchanged, err = j.describeRun(run); err == nil {
				return nil, unchanged
			}
		}
	}
	if err != nil {
		changes = []string{"the current run cannot be read: " + err.Error()}
	}
	j.Log.Info("rebuilding, since " + strings.Join(changes, "; "))
	return changes, nil
}

func differences(last, next artifacts.Manifest) (changes []string) {
	if last.Command != "build" {
		return []string{fmt.Sprintf("the current run was made by %s", last.Command)}
	}
	if next.Source.Fingerprint == "" {
		changes = append(changes, "there is no telling whether this kind of source has changed")
	} else if next.Source.Fingerprint != last.Source.Fingerprint {
		changes = append(changes, "the table changed"+fileChanges(filesOf(last.Source), filesOf(next.Source)))
	}
	var before, after any
	_, _ = json.Unmarshal(last.Options, &before), json.Unmarshal(next.Options, &after) // what cannot be read differs
	keys := changedKeys("", before, after)
	// Only a higher keep_runs is worth a new run: without one, the next update would prune too many.
	was, _ := optionsOf(last)
	now, _ := optionsOf(next)
	if now.KeptRuns <= cmp.Or(was.KeptRuns, layout.DefaultKeepRuns) {
		keys = slices.DeleteFunc(keys, func(key string) bool { return key == "keep_runs" })
	}
	if len(keys) > 0 {
		changes = append(changes, "the options changed ("+abridged(keys)+")")
	}
	if !strings.HasSuffix(last.Program, artifacts.ProgramVersion) {
		changes = append(changes, "the program's version changed")
	}
	if last.LLMFailed {
		changes = append(changes, "the LLM failed last time")
	}
	return changes
}

func filesOf(s artifacts.Source) []artifacts.File { return slices.Concat(s.Files, s.Related) }

func fileChanges(last, next []artifacts.File) string {
	digests := map[string]string{}
	for _, f := range last {
		digests[f.Path] = f.Digest
	}
	var changed []string
	for _, f := range next {
		if digest, known := digests[f.Path]; !known {
			changed = append(changed, f.Path+" is new")
		} else if digest != f.Digest {
			changed = append(changed, f.Path+" differs")
		}
		delete(digests, f.Path)
	}
	for _, path := range slices.Sorted(maps.Keys(digests)) {
		changed = append(changed, path+" is gone")
	}
	if len(changed) == 0 {
		return ""
	}
	return " (" + abridged(changed) + ")"
}

// changedKeys lists the dotted paths at which two JSON values differ.
func changedKeys(path string, before, after any) (keys []string) {
	a, wasObject := before.(map[string]any)
	b, isObject := after.(map[string]any)
	if !wasObject && !isObject {
		if reflect.DeepEqual(before, after) {
			return nil
		}
		return []string{path}
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		keys = append(keys, changedKeys(strings.TrimPrefix(path+"."+name, "."), a[name], b[name])...)
	}
	return keys
}

func abridged(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
