package app

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser/history"
	"github.com/ci-analyser/ci-analyser/analyser/read/conditions"
	"github.com/ci-analyser/ci-analyser/analyser/read/failure"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/analyser/read/versions"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/registry"
	"github.com/ci-analyser/ci-analyser/analyser/suspect/sources"
	"github.com/ci-analyser/ci-analyser/internal/logs"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/prow/gcs"
)

const (
	// DefaultConfig is the configuration file that is read if no other is named.
	DefaultConfig = "ci-analyser.yaml"
	maxConfig     = 1 << 20
)

// Config is the configuration file, which docs/configuration.md describes.
type Config struct {
	Repository string        `yaml:"repository"`
	Branch     string        `yaml:"branch"`
	CloneURL   string        `yaml:"clone_url"`
	Fork       string        `yaml:"fork"`
	Jobs       []history.Job `yaml:"jobs"`
	Lookback   int           `yaml:"lookback"`

	Sources    []sources.Entry `yaml:"sources"`
	Registries registry.Hosts  `yaml:"registries"`
	Dumps      []s3.Rule       `yaml:"dumps"`

	botConfig    `yaml:",inline"`
	followConfig `yaml:",inline"`
	knownConfig  `yaml:",inline"`

	GCS struct {
		Credentials string `yaml:"credentials"`
	} `yaml:"gcs"`
	PublishPrivate privacy.Places `yaml:"publish_private"`
	Model          *ModelConfig   `yaml:"model"`

	Knowledge struct {
		Failures   failure.Extension    `yaml:"failures"`
		Conditions conditions.Extension `yaml:"conditions"`
		Commits    []scan.CommitMarker  `yaml:"commits"`
		Versions   []versions.Pattern   `yaml:"versions"`
	} `yaml:"knowledge"`

	// Path is empty if there is no file.
	Path string `yaml:"-"`
}

// Defaults returns the configuration that an empty file gives.
func Defaults() Config { return Config{botConfig: defaultBotConfig} }

// loadConfig reads the file at path or, if that is empty, the default one if it exists.
func loadConfig(path string) (Config, error) {
	c := Defaults()
	file, err := os.Open(cmp.Or(path, DefaultConfig))
	if errors.Is(err, fs.ErrNotExist) && path == "" {
		return c, nil
	} else if err != nil {
		return c, fmt.Errorf("reading the configuration: %w", err)
	}
	defer file.Close()
	c.Path = file.Name()
	if err := cmp.Or(c.decode(file), c.tidy()); err != nil {
		return c, fmt.Errorf("%s: %w", c.Path, err)
	}
	return c, nil
}

var (
	unknownField = regexp.MustCompile(`field (.+) not found in type .*`)
	wrongType    = regexp.MustCompile("cannot unmarshal !!\\w+ (`.*` )?into (\\[\\]|registry\\.Hosts|int|bool|string|time\\.Duration)?.*")
	typeNames    = map[string]string{
		"[]":             "a list",
		"registry.Hosts": "a list",
		"int":            "a whole number",
		"bool":           "true or false",
		"string":         "text",
		"time.Duration":  "a duration such as 90s",
		"":               "keys with values",
	}
)

func (c *Config) decode(file io.Reader) error {
	limited := &io.LimitedReader{R: file, N: maxConfig + 1}
	decoder := yaml.NewDecoder(logs.Text(limited))
	decoder.KnownFields(true)
	err := decoder.Decode(c)
	var extra yaml.Node
	if err == nil && decoder.Decode(&extra) == nil && extra.Content[0].Tag != "!!null" {
		return fmt.Errorf("line %d: a second YAML document would be ignored; remove the --- before it", extra.Line)
	}
	if limited.N == 0 {
		return errors.New("the file is over 1 MiB")
	}
	mistakes, ok := errors.AsType[*yaml.TypeError](err)
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return nil
	case !ok:
		return fmt.Errorf("%w; common causes are a tab, a non-breaking space, a Markdown fence, or a * or a further colon outside quotes", err)
	}
	// The library speaks of Go's types.
	for i, mistake := range mistakes.Errors {
		if m := wrongType.FindStringSubmatch(mistake); m != nil {
			mistake = strings.Replace(mistake, m[0], "expected "+typeNames[m[2]]+", as in docs/configuration.md", 1)
		}
		mistakes.Errors[i] = unknownField.ReplaceAllString(mistake, `unknown key "$1"; docs/configuration.md lists the keys, which are written like title_prefix`)
	}
	return errors.New(strings.Join(mistakes.Errors, "\n"))
}

var (
	ownerAndName = regexp.MustCompile(`^[\w][\w.-]*/[\w.-]*[\w-][\w.-]*$`)
	jobName      = regexp.MustCompile(`^[\w.-]*$`)
)

// IsRepositoryName reports whether text has the form owner/name.
func IsRepositoryName(text string) bool { return ownerAndName.MatchString(text) }

// IsJobName reports whether text can follow /test.
func IsJobName(text string) bool { return jobName.MatchString(text) }

// tidy trims values, makes paths relative to the file, and refuses what cannot be meant.
func (c *Config) tidy() error {
	for _, value := range []*string{&c.Repository, &c.Branch, &c.CloneURL, &c.Fork, &c.GCS.Credentials} {
		*value = strings.TrimSpace(*value)
	}
	if c.CloneURL != "" && !isGitURL(c.CloneURL) {
		c.CloneURL = c.beside(c.CloneURL)
	}
	c.GCS.Credentials = c.googleCredentials(c.GCS.Credentials)
	switch {
	case c.Repository != "" && !ownerAndName.MatchString(c.Repository):
		return fmt.Errorf("repository is %q, but must be owner/name; a git address goes in clone_url", c.Repository)
	case c.Fork != "" && !ownerAndName.MatchString(c.Fork):
		return fmt.Errorf("fork is %q, but must be owner/name", c.Fork)
	case holdsCredentials(c.CloneURL):
		return errors.New("clone_url holds credentials; put the token in GITHUB_TOKEN instead")
	case c.Lookback < 0:
		return errors.New("lookback cannot be negative")
	}
	seen := map[string]bool{}
	for i := range c.Jobs {
		if err := c.tidyJob(&c.Jobs[i], seen); err != nil {
			return fmt.Errorf("job %d: %w", i+1, err)
		}
	}
	return errors.Join(c.tidyModel(), c.tidyBot(), c.tidySources(), c.tidyDumps(), c.tidyKnown(), c.tidyFollow())
}

func (c *Config) tidyJob(job *history.Job, seen map[string]bool) error {
	addresses := []*string{&job.URL}
	for i := range job.Formerly {
		addresses = append(addresses, &job.Formerly[i])
	}
	for _, address := range addresses {
		if *address = strings.TrimSpace(*address); *address == "" {
			return errors.New("it has no url")
		}
		var identity string
		if prow.IsRemote(*address) {
			parsed, err := prow.ParseAddress(*address)
			if err != nil {
				return err
			}
			identity = parsed.Bucket + "/" + parsed.JobDir
		} else {
			*address = c.beside(*address)
			identity = *address
		}
		// A job that is listed twice would count each of its failures twice.
		if seen[identity] {
			return fmt.Errorf("%s is listed twice", *address)
		}
		seen[identity] = true
	}
	for i, pattern := range job.Paths {
		job.Paths[i] = path.Clean(strings.TrimPrefix(strings.TrimSpace(pattern), "/"))
		if !doublestar.ValidatePattern(job.Paths[i]) {
			return fmt.Errorf("the path %q is not a valid pattern", pattern)
		}
	}
	if job.Presubmit = strings.TrimSpace(job.Presubmit); !jobName.MatchString(job.Presubmit) {
		return fmt.Errorf("presubmit is %q, but must be just the name that follows /test", job.Presubmit)
	}
	return nil
}

// googleCredentials returns a key's absolute path, or the word that asks for the default credentials.
func (c *Config) googleCredentials(value string) string {
	switch {
	case value == "":
		return ""
	case strings.EqualFold(value, gcs.DefaultCredentials):
		return gcs.DefaultCredentials
	}
	return c.beside(value)
}

// beside returns the absolute form of a path that is relative to the configuration file.
func (c *Config) beside(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(c.Path), path)
	}
	absolute, _ := filepath.Abs(path)
	return cmp.Or(absolute, path)
}

// HasLocalClone reports whether the repository is read from a folder.
func (c *Config) HasLocalClone() bool { return c.CloneURL != "" && !isGitURL(c.CloneURL) }

// Buckets returns those that the configured jobs are in.
func (c *Config) Buckets() []string {
	var buckets []string
	for _, job := range c.Jobs {
		for _, address := range job.Addresses() {
			if parsed, _ := prow.ParseAddress(address); parsed.Bucket != "" && !slices.Contains(buckets, parsed.Bucket) {
				buckets = append(buckets, parsed.Bucket)
			}
		}
	}
	return buckets
}

var scpAddress = regexp.MustCompile(`^[\w.-]+@[\w.-]+:`)

func isGitURL(location string) bool {
	return prow.IsRemote(location) || scpAddress.MatchString(location)
}

func holdsCredentials(location string) bool {
	u, err := url.Parse(location)
	return err == nil && u.User != nil && strings.HasPrefix(u.Scheme, "http")
}

// UsesGitHub is false without a repository, and with local builds and a local clone.
func (c *Config) UsesGitHub() bool {
	allLocal := len(c.Buckets()) == 0 && c.HasLocalClone()
	return c.Repository != "" && !allLocal
}
