package tracker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/retry"
)

type object = map[string]any

var (
	errJiraLogin    = errors.New("JIRA_EMAIL and JIRA_API_TOKEN are rejected: the token is mistyped or has expired, or has scopes and needs tickets.api_url")
	errJiraNotFound = errors.New("not found, or not visible to JIRA_EMAIL")
)

var jiraTransport = retry.Transport{Backoff: 200 * time.Millisecond, Cooldown: time.Second, MaxWait: time.Minute, Timeout: time.Minute}

// call makes a request of Jira's REST API. request and answer may be nil.
func (j *Jira) call(ctx context.Context, method, path string, request, answer any) error {
	body, err := j.send(ctx, method, path, request)
	if err == nil && answer != nil {
		err = json.Unmarshal(body, answer)
	}
	if err != nil {
		resource, _, _ := strings.Cut(path, "?")
		return fmt.Errorf("calling Jira: %s %s: %w", method, resource, err)
	}
	return nil
}

func (j *Jira) send(ctx context.Context, method, path string, request any) ([]byte, error) {
	var payload bytes.Buffer
	if request != nil {
		if err := json.NewEncoder(&payload).Encode(request); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, j.APIURL+"/rest/api/3/"+path, &payload)
	if err != nil {
		return nil, err
	}
	req.SetBasicAuth(j.Email, j.Token)
	req.Header.Set("Content-Type", "application/json")
	resp, err := jiraTransport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	// Jira answers an expired token as it does an anonymous reader, with 200 and no tickets. Only this header tells.
	login := resp.Header.Get("X-Seraph-LoginReason")
	switch {
	case resp.StatusCode == http.StatusUnauthorized, strings.HasPrefix(login, "AUTHENTICAT"):
		return nil, errJiraLogin
	case resp.StatusCode == http.StatusNotFound:
		return nil, errJiraNotFound
	case resp.StatusCode >= http.StatusMultipleChoices:
		return nil, fmt.Errorf("%s %s", resp.Status, inert.Line(inert.Terminal(string(body)), 300))
	}
	return body, err
}

// A jiraTime is written as 2026-06-07T08:00:00.000+0200, which RFC 3339 does not allow.
type jiraTime time.Time

func (t *jiraTime) UnmarshalText(text []byte) error {
	parsed, err := time.Parse("2006-01-02T15:04:05Z0700", string(text))
	*t = jiraTime(parsed)
	return err
}
