package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// ownKeys are the attributes that hold only the program's own words, ids and links. Packages do not
// know the origin of what they log, so any other text is as private as the most private thing that can be read.
var ownKeys = []string{slog.MessageKey, "method", "build", "part", "result", "commit", "features"}

// verbose reports whether --verbose was given.
func verbose() bool { return slog.Default().Enabled(context.Background(), slog.LevelDebug) }

// verboseLogger writes debug records to standard error, a line each:
//
//	time=04:05:06.789 msg=git args="log --first-parent" took=12ms
func (c *cli) verboseLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(c.stderr, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: c.safeAttr}))
}

// mostPrivateInput returns the origin of the most private thing that this invocation may read.
func (c *cli) mostPrivateInput() privacy.Origin {
	if c.App == nil {
		return privacy.Private
	}
	config := c.Config
	return config.GCS.Credentials != "" || len(config.Dumps) > 0 || len(config.Sources) > 0 || len(c.evidence) > 0
}

// safeAttr withholds or masks an attribute or a message, and disarms its Actions commands.
func (c *cli) safeAttr(_ []string, attr slog.Attr) slog.Attr {
	kind := attr.Value.Kind()
	switch {
	case attr.Key == slog.LevelKey:
		return slog.Attr{}
	case attr.Key == slog.TimeKey && kind == slog.KindTime:
		return slog.String(attr.Key, attr.Value.Time().Format("15:04:05.000"))
	case kind != slog.KindString && kind != slog.KindAny:
		return attr
	case !slices.Contains(ownKeys, attr.Key) && !c.policy.Allows(c.mostPrivateInput(), outputPlace()):
		return slog.String(attr.Key, privacy.Withheld)
	}
	text := fmt.Sprint(attr.Value.Any())
	if words, ok := attr.Value.Any().([]string); ok {
		text = strings.Join(words, " ")
	}
	text = inert.Terminal(redact.Known(text, c.policy.Secrets...))
	return slog.String(attr.Key, inert.Actions(text))
}
