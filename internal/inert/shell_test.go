package inert

import (
	"os/exec"
	"testing"
)

func TestAShellTakesAWordAsText(t *testing.T) {
	for _, text := range []string{"gs://bucket/logs/nightly/12", "my builds/12", "$(echo x); it's *"} {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+ShellWord(text)).Output()
		if err != nil || string(out) != text {
			t.Errorf("%q became %q, with the error %v", text, out, err)
		}
	}
}
