//go:build integration

package cloud_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// TestModelInBucket reads a published model where it lies: its report in a browser, and its answers in SQL.
func TestModelInBucket(t *testing.T) {
	s := newSite(t)
	const model = "s3://lake/m.bn"
	s.put("t.csv", []byte("plan,left_us\n"+strings.Repeat("monthly,yes\nmonthly,no\nyearly,no\nyearly,no\n", 100)))
	built, _ := s.run("job", 0, "build", "--table", "s3://lake/t.csv", "--target", "left_us = 'yes'", "--out", model)

	url, err := s.bucket.SignedURL(t.Context(), fmt.Sprintf("m.bn/runs/%s/report.html", built["run_id"]), nil)
	s.must(err)
	for _, size := range []string{"1400,900", "390,800"} {
		page := s.drawn(url, size)
		for _, want := range []string{"100 of 400 rows", `class="driver"`, `title="monthly: 50%`} {
			s.want(want+" is drawn", strings.Contains(page, want), true)
		}
	}

	question := "SELECT round(bn_prob('" + model + "', 'left_us = ''yes''', 'plan = ''monthly'''), 1) AS p"
	answer, _ := s.run("analyst", 0, "sql", question)
	s.want("the probability", answer["p"], 0.5)
	_, refusal := s.run("analyst", 2, "sql", "SET enable_external_access = false; "+question)
	s.want("a closed session is refused", strings.Contains(refusal, "cannot fetch the model"), true)
}

// drawn returns a page's HTML once its script has run.
func (s *site) drawn(url, size string) string {
	args := []string{
		"--headless", "--disable-gpu", "--disable-component-update", "--disable-background-networking",
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--user-data-dir=" + s.TempDir(), "--window-size=" + size,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	browser := cmp.Or(os.Getenv("CHROMIUM"), "chromium")
	page, err := exec.CommandContext(s.Context(), browser, append(args, "--dump-dom", url)...).Output()
	s.must(err)
	return string(page)
}
