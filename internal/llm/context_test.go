package llm_test

import (
	"strings"
	"testing"

	"github.com/tablebayes/tablebayes/internal/llm/llmtest"
)

func TestCutPromptIsNoticed(t *testing.T) {
	prompt := strings.Repeat("abc ", 2200)
	for name, c := range map[string]struct {
		counts []int
		cut    bool
		calls  int
	}{
		"whole":                         {[]int{2200}, false, 1},
		"a little over the context":     {[]int{2048}, true, 2},
		"cut to half of the context":    {[]int{1026}, true, 2},
		"a context of an unusual size":  {[]int{1500}, true, 2},
		"a context's size by chance":    {[]int{2048, 2081}, false, 2},
		"cached tokens are not counted": {[]int{300, 2233}, false, 2},
		"a placeholder":                 {[]int{1}, false, 1},
	} {
		var replies []llmtest.Reply
		for _, count := range c.counts {
			replies = append(replies, llmtest.Reply{Content: "fine", PromptTokens: count})
		}
		server := llmtest.Script(t, replies...)
		reply, err := server.Client(t).Complete(t.Context(), prompt, []string{"Well?"}, nil)
		refused := err != nil && strings.Contains(err.Error(), "raise the server's context size")
		if refused != c.cut || (reply == "fine") == c.cut || len(server.Requests()) != c.calls {
			t.Errorf("%s: got %q, %v after %d calls", name, reply, err, len(server.Requests()))
		}
	}
}
