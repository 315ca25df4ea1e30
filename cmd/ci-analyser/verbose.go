package main

import (
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/redact"
)

// quotedTextKey is the attribute under which packages log a line of a build or a dump.
// They do not know whether the line is private, so a published log leaves it out.
const quotedTextKey = "text"

// verbose reports whether --verbose was given.
func verbose() bool { return slog.Default().Enabled(context.Background(), slog.LevelDebug) }

// verboseLogger writes debug records to standard error, a line each:
//
//	time=04:05:06.789 msg=git args="log --first-parent" took=12ms
func (c *cli) verboseLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(c.stderr, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: c.safeAttr}))
}

// safeAttr masks the secrets in an attribute or a message, and disarms its Actions commands.
func (c *cli) safeAttr(_ []string, attr slog.Attr) slog.Attr {
	kind := attr.Value.Kind()
	switch {
	case attr.Key == slog.LevelKey:
		return slog.Attr{}
	case attr.Key == slog.TimeKey && kind == slog.KindTime:
		return slog.String(attr.Key, attr.Value.Time().Format("15:04:05.000"))
	case attr.Key == quotedTextKey && outputIsPublished():
		return slog.String(attr.Key, analyser.Withheld)
	case kind != slog.KindString && kind != slog.KindAny:
		return attr
	}
	text := fmt.Sprint(attr.Value.Any())
	if words, ok := attr.Value.Any().([]string); ok {
		text = strings.Join(words, " ")
	}
	text = inert.Terminal(redact.Known(text, c.secrets...))
	return slog.String(attr.Key, inert.Actions(text))
}
