package lucario

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/tablebayes/tablebayes/internal/fault"
)

// entryKey is all that a prediction depends on.
type entryKey struct {
	Method        string `json:"method"`
	ID            string `json:"id"`
	Question      string `json:"question"`
	RunID         string `json:"run_id"`
	Seed          uint64 `json:"seed"`
	LLM           string `json:"llm,omitempty"`
	ContextTokens int    `json:"context_tokens,omitempty"`
}

type entry struct {
	entryKey
	Truth      float64  `json:"truth"`
	Prediction *float64 `json:"prediction"`
	Error      string   `json:"error,omitempty"`
}

// A journal is the predictions made so far, one a line. With no path it keeps nothing.
type journal struct {
	file *os.File
	done map[entryKey]*float64
}

func openJournal(path string) (*journal, error) {
	j := &journal{done: map[entryKey]*float64{}}
	if path == "" {
		return j, nil
	}
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	// A last line that was cut short by a kill is dropped, and its prediction made again.
	whole := text[:bytes.LastIndexByte(text, '\n')+1]
	rest, start := text[len(whole):], []byte(`{"method":`)
	ours := bytes.HasPrefix(rest, start) || bytes.HasPrefix(start, rest)
	for line := range bytes.Lines(whole) {
		var e entry
		ours = ours && json.Unmarshal(line, &e) == nil && e.Method != ""
		j.done[e.entryKey] = e.Prediction
	}
	if !ours {
		return nil, fault.Input("%s holds something other than predictions; name another file", path)
	}
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return nil, fault.Input("writing the predictions: %w", err)
	}
	return j, j.file.Truncate(int64(len(whole)))
}

func (j *journal) add(e entry) error {
	if j.file == nil {
		return nil
	}
	return json.NewEncoder(j.file).Encode(e)
}

func (j *journal) close() error {
	if j.file == nil {
		return nil
	}
	return j.file.Close()
}

// ReadItems reads a benchmark that Generate made, one item a line.
func ReadItems(path string) ([]Item, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("reading the benchmark: %w", err)
	}
	defer file.Close()
	var items []Item
	for decoder := json.NewDecoder(file); ; {
		var item Item
		if err := decoder.Decode(&item); errors.Is(err, io.EOF) && len(items) > 0 {
			return items, nil
		} else if err != nil || item.Question == "" || item.Target == "" {
			return nil, fault.Input("item %d of %s is not a question; make the file with lucario generate", len(items)+1, path)
		}
		items = append(items, item)
	}
}
