package collector

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func percentInUse() uint64 {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// The setting is the process's, so each case runs this test again in a process of its own.
func TestOnlyTheFirstCollectionIsPutOff(t *testing.T) {
	const inChild = "COLLECTOR_TEST_CHILD"
	if os.Getenv(inChild) == "" {
		for _, setting := range []string{"", "300"} {
			child := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
			child.Env = append(os.Environ(), inChild+"=1", "GOGC="+setting)
			if out, err := child.CombinedOutput(); err != nil {
				t.Errorf("with GOGC=%s: %v\n%s", setting, err, out)
			}
		}
		return
	}
	want := [3]uint64{startPercent, usualPercent, thriftyPercent}
	if os.Getenv("GOGC") != "" {
		want = [3]uint64{300, 300, 300}
	}
	var got [3]uint64
	got[0] = percentInUse()
	runtime.GC()
	for deadline := time.Now().Add(time.Minute); percentInUse() != want[1] && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	got[1] = percentInUse()
	BeThrifty()
	got[2] = percentInUse()
	if got != want {
		t.Errorf("at the start, after a collection and once thrifty, GOGC is %v, want %v", got, want)
	}
}
