package gitops

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A patience is how long a command waits for a server.
type patience struct {
	silence time.Duration // for the next byte; git can apply this only to HTTP
	total   time.Duration
}

var (
	// forListing is short, since listing refs is the first contact and costs a server little.
	forListing  = patience{silence: 10 * time.Second, total: time.Minute}
	forTransfer = patience{silence: time.Minute, total: 20 * time.Minute}
)

// A serverError is a failure of the server or the network, which cloning again would not cure.
type serverError struct{ error }

var errSilent error = serverError{errors.New("the server has stopped answering")}

// These match what git prints when a remote fails.
var (
	serverIsBusy  = regexp.MustCompile(`temporarily limiting|(error:|HTTP) (429|5\d\d)|Failed to connect|Could not resolve`)
	serverLacks   = regexp.MustCompile(`couldn't find remote ref|not our ref|unadvertised object`)
	serverRefuses = regexp.MustCompile(`Authentication failed|(error:|HTTP) 4(0[134]|51)|[Rr]epository ('.*' )?not found|not exported|` +
		`Permission denied \(|Host key verification failed|does not appear to be a git repository`)
	serverFails = regexp.MustCompile(`unable to access 'http|remote error|RPC failed`)
)

// reach runs a git command that contacts a server. It sends no token, and keeps c's out of the error.
func (c credentials) reach(ctx context.Context, g git, wait patience, args ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, wait.total)
	defer cancel()
	g.repair = nil // a remote's failure is no sign of a damaged cache
	limits := []string{"-c", "http.lowSpeedLimit=1", "-c", fmt.Sprintf("http.lowSpeedTime=%.0f", wait.silence.Seconds())}
	out, err := g.run(limited, slices.Concat(limits, args)...)
	if exit, ok := errors.AsType[*exitError](err); ok {
		return out, remoteError("git: " + c.redact(exit.message))
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return "", errSilent
	}
	return out, err
}

// remoteError returns the kind of error that git's message about a remote stands for.
func remoteError(message string) error {
	err := errors.New(message)
	switch {
	case strings.Contains(message, "Operation too slow"):
		return errSilent
	case serverIsBusy.MatchString(message):
		return serverError{err}
	case serverLacks.MatchString(message):
		return gone(err)
	case strings.Contains(message, "could not read Username"):
		return refused(serverError{errors.New("the server wants other credentials: the name is wrong, or the token is missing, mistyped or expired")})
	case serverRefuses.MatchString(message):
		return refused(serverError{err})
	case serverFails.MatchString(message):
		return serverError{err}
	}
	return err
}

func isServersFault(err error) bool {
	_, ok := errors.AsType[serverError](err)
	return ok
}
