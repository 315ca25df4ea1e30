package main

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
)

// The forms in which people have their AWS profiles.
var awsFiles = map[string]string{
	"config":      "[profile one]\naws_access_key_id = dumps-1\naws_secret_access_key = x\n[profile two]\naws_access_key_id = dumps-2\naws_secret_access_key = x",
	"credentials": "[one]\r\naws_access_key_id=dumps-1\r\naws_secret_access_key=x\r\n[two]\r\naws_access_key_id=dumps-2\r\naws_secret_access_key=x\r\n",
}

// newSiteWithTwoAccounts has a failure with dumps in two buckets, each of which lets in only the key of its own name.
func newSiteWithTwoAccounts(t *testing.T) site {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		bucket := path.Dir(r.URL.Path)[1:]
		if !strings.Contains(r.Header.Get("Authorization"), "Credential="+bucket+"/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, "metadata: {name: pod-in-%s}\nstatus:\n  containerStatuses:\n  - {name: app, image: 'cart:v2', state: {waiting: {reason: ErrImagePull}}}\n", bucket)
	}))
	t.Cleanup(server.Close)
	s := newSite(t, func(f *fx.Fleet) {
		f.Nights(fx.Outcome{State: "failure", Provision: "aws s3 cp s3://dumps-1/pods.yaml .\naws s3 cp s3://dumps-2/pods.yaml .\nerror: the cluster never became ready"})
	})
	s.set("AWS_ENDPOINT_URL_S3=" + server.URL)
	s.configure("dumps: [{buckets: [dumps-1], profile: one}, {buckets: [dumps-2], profile: two}]\n")
	return s
}

func readYAML(t *testing.T, name string, result any) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, name))
	if err := cmp.Or(err, yaml.Unmarshal(content, result)); err != nil {
		t.Fatal(err)
	}
}

type workflowStep struct {
	ID, Uses, Run string
	With          map[string]string
}

// The action's own script runs the real binary.
func TestTheActionPassesOnAnAWSConfiguration(t *testing.T) {
	var action struct {
		Runs struct{ Steps []workflowStep }
	}
	readYAML(t, "action.yml", &action)
	var script string
	for _, step := range action.Runs.Steps {
		if step.ID == "run" {
			script = step.Run
		}
	}
	s := newSiteWithTwoAccounts(t)
	for form, content := range awsFiles {
		temporary := t.TempDir()
		if err := os.Symlink(binary, filepath.Join(temporary, "ci-analyser")); err != nil {
			t.Fatal(err)
		}
		s.set("RUNNER_TEMP="+temporary, "AWS_CONFIG="+content, "ARGS=analyse  "+nightlyURL+"\n--output=json\n")
		runner := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", script)
		runner.Dir = s.dir
		runner.Env = s.env
		out, err := runner.CombinedOutput()
		if err != nil {
			t.Errorf("with a %s file: %v", form, err)
		}
		holds(t, string(out), `"pod-in-dumps-1"`, `"pod-in-dumps-2"`)
	}
}

// readsBothAccounts mounts each form of file as the Secret's key AWS_CONFIG, and analyses with a container's AWS variables.
func readsBothAccounts(t *testing.T, c container, mountPath string) {
	t.Helper()
	s := newSiteWithTwoAccounts(t)
	for _, variable := range c.Env {
		if file, isMounted := strings.CutPrefix(variable.Value, mountPath); isMounted && strings.HasPrefix(variable.Name, "AWS_") {
			s.set(variable.Name + "=" + s.dir + file)
		}
	}
	for _, content := range awsFiles {
		s.write("AWS_CONFIG", content)
		holds(t, s.ok("analyse", nightlyURL, "-o", "json"), "pod-in-dumps-1", "pod-in-dumps-2")
	}
}

func TestThePeriodicsMountAnAWSConfiguration(t *testing.T) {
	var config struct{ Periodics []struct{ Spec podSpec } }
	readYAML(t, "deploy/prow/periodics.yaml", &config)
	hourly, daily := config.Periodics[0], config.Periodics[1]
	readsBothAccounts(t, hourly.Spec.Containers[0], "/etc/ci-analyser")
	readsBothAccounts(t, daily.Spec.Containers[0], "/etc/ci-analyser")
}

func TestTheChartMountsAnAWSConfiguration(t *testing.T) {
	readsBothAccounts(t, renderChart(t, "write: false").container, "/var/run/ci-analyser")
	variables := fmt.Sprint(renderChart(t, "env: {AWS_CONFIG_FILE: /mine}").container.Env)
	if strings.Count(variables, "AWS_CONFIG_FILE") != 1 || !strings.Contains(variables, "AWS_CONFIG_FILE /mine") {
		t.Errorf("with a file of the user's, the variables are %s", variables)
	}
}

func TestTheWorkflowRunsNobodysCodeUntilItIsEdited(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []workflowStep }
	}
	readYAML(t, "deploy/actions/ci-analyser.yaml", &workflow)
	steps := workflow.Jobs["run"].Steps
	for _, step := range steps {
		if !regexp.MustCompile(`^actions/|@0{40}$`).MatchString(step.Uses) || step.With["repository"] != "" {
			t.Errorf("it has the step %+v", step)
		}
	}
	holds(t, steps[len(steps)-1].With["args"], "--write=false")
}
