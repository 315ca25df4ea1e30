package app

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/gitops/github"
)

const publicServer = "https://github.com"

// Secrets come from variables, or from the files that NAME_FILE variables point to.
type Secrets struct {
	GitHub, OpenAI, Anthropic, Slack string
	SlackBot, JiraEmail, JiraToken   string
	// aws are only for masking: the AWS SDK reads its own variables.
	aws []string
}

func readSecrets() (Secrets, error) {
	var problems []error
	read := func(name string) string {
		value, err := readSecret(name)
		problems = append(problems, err)
		return value
	}
	secrets := Secrets{
		GitHub:    read("GITHUB_TOKEN"),
		OpenAI:    read("OPENAI_API_KEY"),
		Anthropic: read("ANTHROPIC_API_KEY"),
		Slack:     read("SLACK_WEBHOOK_URL"),
		SlackBot:  read("SLACK_BOT_TOKEN"),
		JiraEmail: read("JIRA_EMAIL"),
		JiraToken: read("JIRA_API_TOKEN"),
		aws:       s3.Secrets(),
	}
	return secrets, errors.Join(problems...)
}

// readSecret returns the variable of that name or, if it is empty, the file that NAME_FILE points to.
func readSecret(name string) (string, error) {
	value := os.Getenv(name)
	if path := os.Getenv(name + "_FILE"); path != "" && value == "" {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("%s_FILE: %w", name, err)
		}
		value = string(content)
	}
	return strings.Trim(value, "\uFEFF \t\r\n"), nil
}

// All returns the secrets to mask by value. A placeholder such as "none" would mask ordinary words.
func (s Secrets) All() []string {
	const shortest = 8
	var all []string
	for _, secret := range append([]string{s.GitHub, s.OpenAI, s.Anthropic, s.Slack, s.SlackBot, s.JiraToken}, s.aws...) {
		if len(secret) >= shortest {
			all = append(all, secret)
		}
	}
	return all
}

// A Forge is the GitHub that the program is pointed at.
type Forge struct {
	API, Server string
	// tokenURL is where git may present the token.
	tokenURL string
}

// readForge reads GitHub's two addresses. If only the API's is set, the token is for that
// installation, and git must not present it to github.com.
func readForge() Forge {
	f := Forge{
		API:    strings.TrimRight(cmp.Or(os.Getenv("GITHUB_API_URL"), github.PublicAPI), "/"),
		Server: strings.TrimRight(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), publicServer), "/"),
	}
	f.tokenURL = f.Server
	onlyAPISet := f.API != github.PublicAPI && f.Server == publicServer
	if api, err := url.Parse(f.API); err == nil && onlyAPISet {
		f.tokenURL = api.Scheme + "://" + api.Host
	}
	return f
}

// check refuses a server's address without its API's.
func (f Forge) check() error {
	if f.API == github.PublicAPI && f.Server != publicServer {
		return errors.New("GITHUB_SERVER_URL is set but GITHUB_API_URL is not, so the token would go to github.com; set both")
	}
	return nil
}

func (f Forge) webURL(repository string) string { return f.Server + "/" + repository }

func (f Forge) gitURL(repository string) string { return f.webURL(repository) + ".git" }

// repositoryAt returns the owner/name that a git address has on this forge, or "".
func (f Forge) repositoryAt(address string) string {
	_, host, _ := strings.Cut(f.Server, "://")
	address = strings.TrimSuffix(strings.TrimRight(address, "/"), ".git")
	for _, prefix := range []string{f.Server + "/", "git@" + host + ":", "ssh://git@" + host + "/"} {
		if name, ok := strings.CutPrefix(address, prefix); ok && ownerAndName.MatchString(name) {
			return name
		}
	}
	return ""
}
