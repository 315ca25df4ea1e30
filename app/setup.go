package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A UsageError is a mistake in the arguments, the configuration or the environment.
type UsageError struct{ Err error }

func (e UsageError) Error() string { return e.Err.Error() }

// Options are what the command line says of a Setup.
type Options struct {
	// ConfigPath is the configuration file. If it is empty, DefaultConfig is read if it exists.
	ConfigPath string
	// Repo stands in for the configuration's repository: a local clone, a git address or owner/name.
	Repo string
	// Write says that the bot may open pull requests.
	Write bool
}

// A Setup is what the configuration file and the environment say. Several Apps may share one.
type Setup struct {
	Config  Config
	Secrets Secrets
	Forge   Forge
}

// FromEnvironment returns a Setup with the default configuration.
func FromEnvironment() (Setup, error) {
	secrets, err := readSecrets()
	return Setup{Config: Defaults(), Secrets: secrets, Forge: readForge()}, err
}

// Load reads the environment and the configuration file. Beside an error it returns the secrets, for masking it.
func Load(options Options) (Setup, error) {
	s, err := FromEnvironment()
	if err != nil {
		return s, err
	}
	s.Config, err = loadConfig(options.ConfigPath)
	if err != nil {
		return s, err
	}
	err = s.applyRepo(options)
	return s, err
}

// Privacy returns where private text may go, and the secrets to mask.
func (s Setup) Privacy() privacy.Policy {
	return privacy.Policy{PublishTo: s.Config.PublishPrivate, Secrets: s.Secrets.All()}
}

// applyRepo lets --repo stand in for the configuration's repository.
func (s *Setup) applyRepo(options Options) error {
	value := strings.TrimSpace(options.Repo)
	switch {
	case value == "":
	case isFolder(value):
		// A clone may be behind the branch or ahead of it, so a pull request never starts from one.
		if !options.Write {
			s.Config.CloneURL = value
		}
	case holdsCredentials(value):
		return errors.New("--repo holds credentials; put the token in GITHUB_TOKEN instead")
	case isGitURL(value):
		s.switchRepository(cmp.Or(s.Forge.repositoryAt(value), s.Config.Repository))
		s.Config.CloneURL = value
	case ownerAndName.MatchString(value):
		s.switchRepository(strings.TrimSuffix(value, ".git"))
	default:
		return fmt.Errorf("--repo %q is not a folder, a git address or owner/name", value)
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// switchRepository sets the repository's owner/name, and forgets what the configuration said of another one.
func (s *Setup) switchRepository(name string) {
	if s.Config.Repository != "" && !strings.EqualFold(name, s.Config.Repository) {
		s.Config.Branch = ""
		s.Config.CloneURL = ""
		s.Config.Fork = ""
	}
	s.Config.Repository = name
}
