package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// A cache is a directory with one reply a file, or "" for none. It only saves calls, so a file that
// cannot be read or written is no error.
type cache string

func cacheKey(parts ...any) string {
	text, _ := json.Marshal(parts) // only strings
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:]) + ".json"
}

func (c cache) get(key string, value any) bool {
	if c == "" {
		return false
	}
	text, err := os.ReadFile(filepath.Join(string(c), key))
	return err == nil && json.Unmarshal(text, value) == nil
}

func (c cache) remove(key string) {
	if c != "" {
		_ = os.Remove(filepath.Join(string(c), key))
	}
}

func (c cache) put(key string, value any) {
	if c == "" || os.MkdirAll(string(c), 0o700) != nil {
		return
	}
	file, err := os.CreateTemp(string(c), ".partial-")
	if err != nil {
		return
	}
	err = errors.Join(json.NewEncoder(file).Encode(value), file.Close())
	if err != nil || os.Rename(file.Name(), filepath.Join(string(c), key)) != nil {
		_ = os.Remove(file.Name())
	}
}
