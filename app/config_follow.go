package app

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// followConfig holds the keys that say where incidents are followed.
type followConfig struct {
	Tickets struct {
		// Tracker is empty if no tickets are filed.
		Tracker privacy.Place `yaml:"tracker"`
		Labels  []string      `yaml:"labels"`

		URL     string         `yaml:"url"`
		APIURL  string         `yaml:"api_url"`
		Project string         `yaml:"project"`
		Type    string         `yaml:"type"`
		Fields  map[string]any `yaml:"fields"`
	} `yaml:"tickets"`
	Slack struct {
		Channel string `yaml:"channel"`
	} `yaml:"slack"`
}

var (
	slackChannelID = regexp.MustCompile(`^([CGD][A-Z0-9]+)?$`)
	jiraProjectKey = regexp.MustCompile(`^[A-Z][A-Z0-9_]+$`)
)

// Follows reports whether incidents get tickets or threads.
func (c *Config) Follows() bool { return c.Tickets.Tracker != "" || c.Slack.Channel != "" }

// tidyFollow removes stray spaces from those keys, and checks them.
func (c *Config) tidyFollow() error {
	t := &c.Tickets
	for _, value := range []*string{&c.Slack.Channel, &t.URL, &t.APIURL, &t.Project, &t.Type} {
		*value = strings.TrimSpace(*value)
	}
	t.Tracker = privacy.Place(strings.ToLower(strings.TrimSpace(string(t.Tracker))))
	t.Project = strings.ToUpper(t.Project)
	t.Labels = list.Map(t.Labels, strings.TrimSpace)
	hasJiraKeys := t.URL+t.APIURL+t.Project+t.Type != "" || t.Fields != nil
	switch {
	case !slackChannelID.MatchString(c.Slack.Channel):
		return fmt.Errorf("slack.channel is %q, but must be the channel's id, such as C0123456789, which Slack shows at the foot of its details", c.Slack.Channel)
	case t.Tracker == privacy.Jira:
		return c.checkJira()
	case hasJiraKeys:
		return errors.New("tickets has url, api_url, project, type or fields, which need tracker: jira")
	case t.Tracker == privacy.GitHub && c.Repository == "":
		return errors.New("tickets on GitHub need repository")
	case t.Tracker == privacy.GitHub, t.Tracker == "" && t.Labels == nil:
		return nil
	}
	return fmt.Errorf("tickets.tracker is %q, but must be github or jira", t.Tracker)
}

func (c *Config) checkJira() error {
	t := c.Tickets
	for _, address := range []string{t.URL, cmp.Or(t.APIURL, t.URL)} {
		u, err := url.Parse(address)
		if err != nil || !strings.HasPrefix(u.Scheme, "http") || u.Host == "" || u.User != nil {
			return errors.New("tickets.url and tickets.api_url must be addresses with no credentials, such as https://example.atlassian.net")
		}
	}
	if !jiraProjectKey.MatchString(t.Project) {
		return fmt.Errorf("tickets.project is %q, but must be a project's key, such as FLEET", t.Project)
	}
	if slices.ContainsFunc(t.Labels, func(label string) bool { return strings.Contains(label, " ") }) {
		return errors.New("tickets.labels holds a space, which Jira does not allow in a label")
	}
	return nil
}
