package artifacts

import (
	"encoding/json"
	"time"
)

// FormatVersion is the version of the stored format that this package writes.
const FormatVersion = 2

// A Manifest describes a run. It never holds a secret.
type Manifest struct {
	FormatVersion int       `json:"format_version"`
	RunID         string    `json:"run_id"`
	Created       time.Time `json:"created"`
	// Program is the version of the program that wrote the run.
	Program string `json:"program"`
	// Command is what made the run: "build", "update" or "import".
	Command string `json:"command"`

	Source Source `json:"source"`
	// Options holds the build's settings, with the profile's defaults filled in.
	Options  json.RawMessage `json:"options,omitempty"`
	Seed     uint64          `json:"seed"`
	TimeZone string          `json:"time_zone"`
	Columns  []Treatment     `json:"columns"`
	// Subject is what one row stands for, in the singular: "flight".
	Subject string `json:"subject,omitempty"`
	// Terms gives names to conditions, for questions in English: "cancelled" is "dep_time IS NULL".
	Terms map[string]string `json:"terms,omitempty"`
	// Targets are the declared outcomes, in the order given.
	Targets []Target `json:"targets,omitempty"`

	// TotalRows is how many rows the tables count. It is zero for an imported network.
	TotalRows  int64 `json:"total_rows"`
	SampleRows int64 `json:"sample_rows"`
	KeptRows   int64 `json:"kept_rows"`
	// SkippedRows counts the malformed rows that the user allowed to be left out.
	SkippedRows int64 `json:"skipped_rows"`
	// Weight is set where the rows were counted by a column of weights.
	Weight *Weight `json:"weight,omitempty"`
	// NetworkWeight is m: how many matching rows the network's answer is worth in the best estimate.
	NetworkWeight float64 `json:"network_weight"`

	ReportCard *ReportCard `json:"report_card,omitempty"`
	// EmbeddingModel names the model behind the stored vectors, if there are any.
	EmbeddingModel string `json:"embedding_model,omitempty"`
	// Notes tell what the build did that the options do not show, such as an edge that it dropped.
	Notes []string `json:"notes,omitempty"`
	// UpdateNotes is how many of the notes, at their end, the last update wrote. The next one replaces them.
	UpdateNotes int `json:"update_notes,omitempty"`
	// LLMFailed is set where the graph is from the data alone because the LLM failed. The next build tries again.
	LLMFailed bool `json:"llm_failed,omitempty"`

	Timings []Timing `json:"timings,omitempty"`
	// Checksums has an entry for each other file of the run, by its path with forward slashes.
	Checksums map[string]Checksum `json:"checksums"`
	// Seal is the manifest's own SHA-256, taken without white space and with this field empty.
	Seal string `json:"manifest_sha256"`
}

// Source says what a run was built from.
type Source struct {
	Table string `json:"table"`
	// Fingerprint changes whenever the input does. It is empty where that cannot be told, as for a pipe.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Files lists the files counted, in the order of their numbers in a row's place.
	Files []File `json:"files,omitempty"`
	// Related lists the files of the tables that were joined to those.
	Related []File `json:"related,omitempty"`
	// Snapshot is set for a Delta or Iceberg table.
	Snapshot *Snapshot `json:"snapshot,omitempty"`
}

// A Snapshot is the state of a Delta or Iceberg table that was last counted.
type Snapshot struct {
	// Format is "Delta" or "Iceberg".
	Format string `json:"format"`
	// TableID stays with the table wherever it is moved.
	TableID string `json:"table_id"`
	// ID is Delta's version, or Iceberg's snapshot id.
	ID string `json:"id"`
	// Columns gives the physical name or field id of each column that has one. A renamed column keeps it.
	Columns map[string]string `json:"columns,omitempty"`
}

// A File is one input file.
type File struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	// Digest identifies the content, wherever the file lies.
	Digest string `json:"digest,omitempty"`
}

// A Timing is how long one stage took.
type Timing struct {
	Stage   string  `json:"stage"`
	Seconds float64 `json:"seconds"`
}

// A Checksum lets a file be verified.
type Checksum struct {
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// CRC32C has eight hex digits for each 256 KiB of the file, so that a reader checks only what it reads.
	CRC32C string `json:"crc32c"`
}
