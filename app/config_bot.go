package app

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ci-analyser/ci-analyser/bot/plan"
)

// maxTitlePrefix leaves room for the rest of a title within GitHub's 256 characters.
const maxTitlePrefix = 100

// botConfig holds the keys that say how the bot acts on GitHub.
type botConfig struct {
	OpenReverts         bool        `yaml:"open_reverts"`
	CommentOnPresubmits bool        `yaml:"comment_on_presubmits"`
	Experiments         int         `yaml:"experiments"`
	TitlePrefix         string      `yaml:"title_prefix"`
	Login               string      `yaml:"login"`
	Allow               []string    `yaml:"allow"`
	Labels              []string    `yaml:"labels"`
	Limits              plan.Limits `yaml:"limits"`
}

var defaultBotConfig = botConfig{OpenReverts: true, Limits: plan.DefaultLimits}

// tidyBot removes stray spaces from the bot's keys, and checks them.
func (c *Config) tidyBot() error {
	c.Login = strings.TrimSpace(c.Login)
	for i, login := range c.Allow {
		c.Allow[i] = strings.TrimPrefix(strings.TrimSpace(login), "@")
	}
	for i, label := range c.Labels {
		c.Labels[i] = strings.TrimSpace(label)
	}
	c.TitlePrefix = strings.Join(strings.Fields(c.TitlePrefix), " ")
	if n := utf8.RuneCountInString(c.TitlePrefix); n > maxTitlePrefix {
		return fmt.Errorf("title_prefix has %d characters, and the limit is %d", n, maxTitlePrefix)
	}
	if c.TitlePrefix != "" {
		c.TitlePrefix += " "
	}
	if c.Experiments < 0 {
		return errors.New("experiments cannot be negative; it is the number of presubmit runs a day")
	}
	l := c.Limits
	leastPerRun := min(l.PullsPerRun, l.CommentsPerRun, l.InvestigationsPerRun)
	leastPerDay := min(l.PullsPerDay, l.CommentsPerDay, l.AuthorRepliesPerDay, l.PresubmitCommentsPerDay, l.TicketsPerDay, l.ThreadsPerDay)
	if leastPerRun < 0 || leastPerDay < 0 {
		return errors.New("limits cannot be negative")
	}
	return nil
}
