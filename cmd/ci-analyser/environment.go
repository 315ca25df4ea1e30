package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/ci-analyser/ci-analyser/gitops/github"
)

const publicServer = "https://github.com"

// secrets come from variables, or from the files that NAME_FILE variables point to.
type secrets struct{ github, model, slack string }

func readSecrets() (s secrets, _ error) {
	for name, value := range map[string]*string{"GITHUB_TOKEN": &s.github, "OPENAI_API_KEY": &s.model, "SLACK_WEBHOOK_URL": &s.slack} {
		*value = os.Getenv(name)
		if path := os.Getenv(name + "_FILE"); path != "" && *value == "" {
			content, err := os.ReadFile(path)
			if err != nil {
				return s, fmt.Errorf("%s_FILE: %w", name, err)
			}
			*value = string(content)
		}
		*value = strings.Trim(*value, "\uFEFF \t\r\n")
	}
	return s, nil
}

// all returns the secrets to mask by value. A placeholder such as "none" would mask ordinary words.
func (s secrets) all() []string {
	const shortest = 8
	var all []string
	for _, secret := range []string{s.github, s.model, s.slack} {
		if len(secret) >= shortest {
			all = append(all, secret)
		}
	}
	return all
}

// A forge is the GitHub that the program is pointed at.
type forge struct {
	api, server string
	// tokenURL is where git may present the token.
	tokenURL string
}

// readForge never lets one installation's token go to another because only one of its addresses is set.
func readForge() forge {
	f := forge{
		api:    strings.TrimRight(cmp.Or(os.Getenv("GITHUB_API_URL"), github.PublicAPI), "/"),
		server: strings.TrimRight(cmp.Or(os.Getenv("GITHUB_SERVER_URL"), publicServer), "/"),
	}
	f.tokenURL = f.server
	if api, err := url.Parse(f.api); err == nil && f.api != github.PublicAPI && f.server == publicServer {
		f.tokenURL = api.Scheme + "://" + api.Host
	}
	return f
}

func (f forge) check() error {
	if f.api == github.PublicAPI && f.server != publicServer {
		return errors.New("GITHUB_SERVER_URL is set but GITHUB_API_URL is not, so the token would go to github.com; set both")
	}
	return nil
}

func (f forge) webURL(repository string) string { return f.server + "/" + repository }

func (f forge) gitURL(repository string) string { return f.webURL(repository) + ".git" }

// repositoryAt returns the owner/name that a git address has on this forge, or "".
func (f forge) repositoryAt(address string) string {
	_, host, _ := strings.Cut(f.server, "://")
	for _, prefix := range []string{f.server + "/", "git@" + host + ":", "ssh://git@" + host + "/"} {
		if name, ok := strings.CutPrefix(strings.TrimSuffix(strings.TrimRight(address, "/"), ".git"), prefix); ok && ownerAndName.MatchString(name) {
			return name
		}
	}
	return ""
}
