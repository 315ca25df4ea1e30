package model_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ci-analyser/ci-analyser/model"
)

const (
	openAIKey    = "the-key-for-openai"
	anthropicKey = "the-key-for-anthropic"
	googleToken  = "the-token-from-google"
)

var standIns = map[string]standIn{model.Chat: gemini, model.Responses: openAIResponses, model.Anthropic: claude, model.Vertex: claudeOnVertex}

var privateKey = sync.OnceValue(func() []byte {
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	return pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
})

// connect returns a client of a server on loopback, which also gives out Google's tokens.
func connect(t *testing.T, config model.Config, path string, handler http.HandlerFunc) *model.Client {
	t.Helper()
	mux := http.NewServeMux()
	mux.HandleFunc("POST /token", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 3600}`, googleToken)
	})
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)

	if config.API == model.Vertex {
		config.Project, config.Region, config.Credentials = "example-project", "us-east5", filepath.Join(t.TempDir(), "key.json")
		key, _ := json.Marshal(object{"type": "service_account", "client_email": "bot@example.com", "private_key": string(privateKey()), "token_uri": server.URL + "/token"})
		if err := os.WriteFile(config.Credentials, key, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := config.Check(); err != nil {
		t.Fatal(err)
	}
	return model.New(config, model.Endpoints{
		OpenAI:    model.Endpoint{URL: server.URL + "/", Key: openAIKey},
		Anthropic: model.Endpoint{URL: server.URL, Key: anthropicKey},
	})
}

func says(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
}

func fails(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(status)
		fmt.Fprint(w, `{"error": {"message": "private words"}}`)
	}
}

func TestEachServiceAcceptsAWholeConversation(t *testing.T) {
	for api, service := range standIns {
		t.Run(api, func(t *testing.T) {
			var sent []object
			var last []byte
			client := connect(t, model.Config{Name: "any", API: api}, service.path, func(w http.ResponseWriter, r *http.Request) {
				var request, reply object
				last, _ = io.ReadAll(r.Body)
				_ = json.Unmarshal(last, &request)
				if err := service.check(r.Header, request, sent); err != nil {
					t.Errorf("%v: %s", err, last)
				}
				text := service.replies[len(sent)%len(service.replies)]
				_ = json.Unmarshal([]byte(text), &reply)
				sent = append(sent, reply)
				fmt.Fprint(w, text)
			})
			conversation := model.Conversation{
				Instructions: "Be brief.",
				Opening:      "Why?",
				Tools:        []model.Tool{{Name: "show", Description: "Shows a file.", Schema: json.RawMessage(`{"type": "object", "properties": {"path": {"type": "string"}}}`)}},
			}
			for step, wantCalls := range []int{2, 0, 0, 2, 0} {
				reply, err := client.Reply(t.Context(), conversation)
				if err != nil || len(reply.Calls) != wantCalls || reply.Tokens != 100 {
					t.Fatalf("step %d gives %+v, %v", step, reply, err)
				}
				turn := model.Turn{Reply: reply, Note: "Go on."}
				for _, call := range reply.Calls {
					var arguments struct{ Path string }
					_ = json.Unmarshal([]byte(call.Arguments), &arguments)
					turn.Results = append(turn.Results, "ran "+call.Tool+" "+arguments.Path)
				}
				conversation.Turns = append(conversation.Turns, turn)
			}
			shown, _ := json.Marshal(client.Request(conversation))
			for _, want := range []string{"Be brief.", "Why?", "Shows a file.", "ran show one", "ran show two", "I see.", "Go on."} {
				if !strings.Contains(string(last), want) || !strings.Contains(string(shown), want) {
					t.Errorf("want %q both in %s and in %s", want, last, shown)
				}
			}
		})
	}
}

func TestAFailureIsOneLineThatMayBePublished(t *testing.T) {
	silent := func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		<-r.Context().Done()
	}
	for api, service := range standIns {
		for _, tc := range []struct {
			want    string
			handler http.HandlerFunc
		}{
			{"refused", says(service.refused)},
			{"cut off", says(service.cutOff)},
			{"no reply", says("{}")},
			{"no reply", says("<html>private words</html>")},
			{"did not call the tool", says(service.replies[1])},
			{"401; check", fails(401)},
			{"model.name", fails(404)},
			{"400", fails(400)},
			{"529", fails(529)},
			{"timed out", silent},
		} {
			config := model.Config{Name: "any", API: api}
			if tc.want == "timed out" {
				config.Timeout = 50 * time.Millisecond
			}
			err := connect(t, config, service.path, tc.handler).Check(t.Context())
			if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "private words") || strings.Contains(err.Error(), "127.0.0.1") {
				t.Errorf("%s: want %q, got %v", api, tc.want, err)
			}
		}
	}
}

func TestABusyServiceIsAskedAgain(t *testing.T) {
	for api, service := range standIns {
		answers := []http.HandlerFunc{fails(429), fails(503), says(service.replies[0])}
		client := connect(t, model.Config{Name: "any", API: api}, service.path, func(w http.ResponseWriter, r *http.Request) {
			answers[0](w, r)
			answers = answers[1:]
		})
		if err := client.Check(t.Context()); err != nil {
			t.Errorf("%s: %v", api, err)
		}
	}
}

func TestAModelThatTakesNoToolsInAChatGetsResponses(t *testing.T) {
	client := connect(t, model.Config{Name: "gpt-6-astra"}, openAIResponses.path, says(openAIResponses.replies[0]))
	if err := client.Check(t.Context()); err != nil {
		t.Error(err)
	}
}

func TestAMissingKeyFileIsNamedAsTheCause(t *testing.T) {
	config := model.Config{Name: "any", API: model.Vertex, Project: "p", Region: "global", Credentials: filepath.Join(t.TempDir(), "absent.json")}
	if err := model.New(config, model.Endpoints{}).Check(t.Context()); err == nil || !strings.Contains(err.Error(), "model.credentials") {
		t.Errorf("got %v", err)
	}
}

func TestCheckRefusesWhatCannotBeMeant(t *testing.T) {
	for want, config := range map[string]model.Config{
		"no name":            {},
		"must be chat":       {Name: "any", API: "claude"},
		"negative":           {Name: "any", MaxTokens: -1},
		"add 'api: vertex'":  {Name: "any", Project: "p"},
		"a key's path":       {Name: "any", API: model.Vertex, Project: "p", Region: "global"},
		"a name such as us-": {Name: "any", API: model.Vertex, Project: "p", Region: "example.com/", Credentials: "key.json"},
	} {
		if err := config.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// TestARealServer is for llama.cpp's, on loopback. Whatever its model says, the protocol must hold.
func TestARealServer(t *testing.T) {
	address := os.Getenv("LLAMA_SERVER_URL")
	if address == "" {
		t.Skip("LLAMA_SERVER_URL is not set")
	}
	err := model.New(model.Config{Name: "any", MaxTokens: 200}, model.Endpoints{OpenAI: model.Endpoint{URL: address}}).Check(t.Context())
	// A toy model may ramble, and the server answers 500 when it cannot parse what that wrote.
	if err != nil && strings.Contains(err.Error(), "endpoint") && !strings.Contains(err.Error(), "500") {
		t.Errorf("the server did not take the request: %v", err)
	}
}
