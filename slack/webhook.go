package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/ci-analyser/ci-analyser/report"
)

// PostWebhook sends a message to an incoming webhook. A webhook cannot be asked what
// arrived, so only a rate limit is retried. Errors leave out its address, which is the secret.
func PostWebhook(ctx context.Context, webhook string, message report.SlackMessage) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body))
	if err != nil {
		return errors.New("SLACK_WEBHOOK_URL is not an address")
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return fmt.Errorf("posting the digest to Slack: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(io.LimitReader(resp.Body, 100))
		return fmt.Errorf("posting the digest to Slack: %s %q; check SLACK_WEBHOOK_URL", resp.Status, reason)
	}
	return nil
}
