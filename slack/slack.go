// Package slack posts to one channel, through a bot token or an incoming webhook.
//
// With a token, each message can carry a marker in its metadata, by which a later
// run finds it again. The whole workspace can read metadata.
package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/retry"
	"github.com/ci-analyser/ci-analyser/report"
)

// PublicAPI is Slack's own Web API.
const PublicAPI = "https://slack.com/api"

// eventType names the bot's metadata. Slack drops a type with other than letters, digits, _ and -.
const eventType = "ci_analyser"

var transport = retry.Transport{Backoff: 200 * time.Millisecond, Cooldown: time.Second, MaxWait: time.Minute, Timeout: time.Minute}

// An errorCode is Slack's name for a failure.
type errorCode string

// ErrTooOldToEdit says that the workspace allows no more edits of a message.
const ErrTooOldToEdit errorCode = "edit_window_closed"

func (code errorCode) Error() string { return string(code) + remedies[code] }

// A Client reads and writes the bot's messages in one channel.
type Client struct {
	api, token, channel string
	botID, workspace    string
}

// A Message is one of the bot's.
type Message struct {
	// ID is what Slack calls its timestamp.
	ID     string
	URL    string
	Marker string
	Posted time.Time
}

// A Post is what a message says.
type Post struct {
	Content report.SlackMessage
	Marker  string
	// Thread is the ID of the message that it replies to, if any. Broadcast shows a reply in the channel too.
	Thread    string
	Broadcast bool
}

type metadata struct {
	EventType string `json:"event_type"`
	Payload   struct {
		Marker string `json:"ci_analyser_marker"`
	} `json:"event_payload"`
}

// An answer has the fields of all the methods that are called.
type answer struct {
	OK       bool
	Error    errorCode
	BotID    string `json:"bot_id"`
	URL      string
	Messages []struct {
		TS       string
		ThreadTS string `json:"thread_ts"`
		BotID    string `json:"bot_id"`
		Metadata metadata
	}
	Page struct {
		Next string `json:"next_cursor"`
	} `json:"response_metadata"`
}

// Connect returns a client for a channel, given by its id.
func Connect(ctx context.Context, api, token, channel string) (*Client, error) {
	c := &Client{api: strings.TrimRight(api, "/"), token: token, channel: channel}
	self, err := c.call(ctx, http.MethodGet, "auth.test", url.Values{})
	if err != nil {
		return nil, err
	}
	if self.BotID == "" {
		return nil, errors.New("SLACK_BOT_TOKEN is not a bot's token, which starts with xoxb-")
	}
	c.botID = self.BotID
	c.workspace = strings.TrimRight(self.URL, "/")
	return c, nil
}

// Threads returns the bot's marked messages since a time, without their replies, oldest first.
func (c *Client) Threads(ctx context.Context, since time.Time) ([]Message, error) {
	return c.list(ctx, "conversations.history", "", url.Values{"oldest": {fmt.Sprint(since.Unix())}})
}

// Replies returns the bot's marked replies to a message, oldest first.
func (c *Client) Replies(ctx context.Context, thread string) ([]Message, error) {
	return c.list(ctx, "conversations.replies", thread, url.Values{"ts": {thread}})
}

// list returns the bot's marked replies to thread or, if that is empty, its marked messages that are no replies.
func (c *Client) list(ctx context.Context, method, thread string, arguments url.Values) ([]Message, error) {
	arguments.Set("include_all_metadata", "true")
	arguments.Set("limit", "500")
	var messages []Message
	for {
		page, err := c.call(ctx, http.MethodGet, method, arguments)
		if err != nil {
			return nil, err
		}
		for _, m := range page.Messages {
			isOwn := m.BotID == c.botID && m.Metadata.EventType == eventType
			if m.ThreadTS == m.TS { // a message that has replies names itself as its thread
				m.ThreadTS = ""
			}
			if isOwn && m.ThreadTS == thread {
				messages = append(messages, c.message(m.TS, m.Metadata.Payload.Marker))
			}
		}
		// A page can be short, or empty, without being the last.
		if page.Page.Next == "" {
			slices.SortFunc(messages, func(a, b Message) int { return strings.Compare(a.ID, b.ID) })
			return messages, nil
		}
		arguments.Set("cursor", page.Page.Next)
	}
}

func (c *Client) message(id, marker string) Message {
	seconds, fraction, _ := strings.Cut(id, ".")
	posted, _ := strconv.ParseInt(seconds, 10, 64)
	return Message{ID: id, URL: c.workspace + "/archives/" + c.channel + "/p" + seconds + fraction, Marker: marker, Posted: time.Unix(posted, 0)}
}

// Post adds a message.
func (c *Client) Post(ctx context.Context, post Post) error {
	arguments := post.arguments()
	arguments.Set("unfurl_links", "false")
	if post.Thread != "" {
		arguments.Set("thread_ts", post.Thread)
		arguments.Set("reply_broadcast", strconv.FormatBool(post.Broadcast))
	}
	_, err := c.call(ctx, http.MethodPost, "chat.postMessage", arguments)
	return err
}

// Update replaces what a message says, and its marker.
func (c *Client) Update(ctx context.Context, id string, post Post) error {
	arguments := post.arguments()
	arguments.Set("ts", id)
	_, err := c.call(ctx, http.MethodPost, "chat.update", arguments)
	return err
}

// Delete removes a message, unless it is gone already.
func (c *Client) Delete(ctx context.Context, id string) error {
	if _, err := c.call(ctx, http.MethodPost, "chat.delete", url.Values{"ts": {id}}); !errors.Is(err, errorCode("message_not_found")) {
		return err
	}
	return nil
}

func (p Post) arguments() url.Values {
	blocks, _ := json.Marshal(p.Content.Blocks) // they hold only strings
	arguments := url.Values{"text": {p.Content.Text}, "blocks": {string(blocks)}}
	if p.Marker != "" {
		marked := metadata{EventType: eventType}
		marked.Payload.Marker = p.Marker
		encoded, _ := json.Marshal(marked)
		arguments.Set("metadata", string(encoded))
	}
	return arguments
}

// remedies say what to do about the errors that come from a wrong setup.
var remedies = map[errorCode]string{
	"invalid_auth":      "; check SLACK_BOT_TOKEN",
	"channel_not_found": "; slack.channel must be the id of a channel that the bot was invited to, such as C0123456789",
	"not_in_channel":    "; invite the bot to the channel",
	"missing_scope":     "; the bot needs chat:write, and channels:history or groups:history",
}

// call calls a method of the Web API, which reports a failure in its answer and not by its status.
func (c *Client) call(ctx context.Context, verb, method string, arguments url.Values) (answer, error) {
	arguments.Set("channel", c.channel)
	address, form := c.api+"/"+method, arguments.Encode()
	if verb == http.MethodGet {
		address, form = address+"?"+form, ""
	}
	req, err := http.NewRequestWithContext(ctx, verb, address, strings.NewReader(form))
	if err != nil {
		return answer{}, fmt.Errorf("SLACK_API_URL: %w", err)
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return answer{}, fmt.Errorf("calling Slack's %s: %w", method, err)
	}
	defer resp.Body.Close()
	var a answer
	if json.NewDecoder(resp.Body).Decode(&a) != nil || !a.OK {
		return answer{}, fmt.Errorf("calling Slack's %s: %w", method, cmp.Or(a.Error, errorCode("an unreadable answer, with status "+resp.Status)))
	}
	return a, nil
}
