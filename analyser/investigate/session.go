package investigate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/brief"
	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/analyser/tree"
	"github.com/ci-analyser/ci-analyser/analyser/verdict"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/model"
	"github.com/ci-analyser/ci-analyser/prompts"
)

const (
	// maxConversation is the size in bytes, about 50,000 tokens, past which no more tools are run.
	maxConversation = 160_000
	maxCallsInReply = 12
	maxHint         = 1000
	// maxRefusals is how often a conclusion is sent back, and maxReminders how often an answer in prose is.
	maxRefusals  = 2
	maxReminders = 1
)

// A session is one investigation under way.
type session struct {
	*Investigator
	question string // see [analyser.Analysis.Question]
	// analysis and tree hold only what the model may see.
	analysis *analyser.Analysis
	tree     *tree.Tree

	conversation model.Conversation
	// shown is the evidence that the model has been given. It leaves out errors, which repeat its own words.
	shown strings.Builder
	// briefOrigin is that of the opening. The tree keeps its own.
	briefOrigin privacy.Origin

	size, tokens, refusals, reminders int
}

// begin prepares a session that can see only what may go to a model.
func (in *Investigator) begin(a *analyser.Analysis, request Request) (*session, error) {
	policy := in.Privacy
	if request.Public {
		policy = policy.Strict()
	}
	if !policy.Allows(a.Build.Private, privacy.Model) {
		return nil, errors.New("the build is private; see publish_private")
	}
	s := &session{Investigator: in, question: a.Question(), analysis: privacy.For(policy, privacy.Model, a), tree: a.Tree()}
	if !policy.Allows(privacy.Private, privacy.Model) {
		s.tree = s.tree.WithoutPrivate()
	}

	opening := brief.Of(s.analysis)
	s.briefOrigin = a.Build.Private || opening != brief.Of(privacy.For(policy.Strict(), privacy.Model, a))
	if request.Hint != "" {
		opening += "\nAn engineer of the team adds: " + s.plain(request.Hint, maxHint) + "\n"
	}
	s.shown.WriteString(opening)
	opening += fmt.Sprintf("\nYou may reply at most %d times, with up to %d calls each.", in.MaxSteps, maxCallsInReply)
	s.conversation = model.Conversation{Instructions: prompts.Instructions, Tools: toolsForModel(), Opening: opening}
	return s, nil
}

func toolsForModel() []model.Tool {
	var all []model.Tool
	for _, tool := range tools.All {
		schema, _ := json.Marshal(tools.Schema(tool.Parameters)) // it holds only strings
		all = append(all, model.Tool{Name: tool.Name, Description: tool.Description, Schema: schema})
	}
	return append(all, model.Tool{Name: concludeTool, Description: "End the investigation with a diagnosis.", Schema: prompts.ConcludeSchema})
}

// plain returns somebody's words as one masked line of at most limit characters.
func (s *session) plain(text string, limit int) string {
	return inert.Line(redact.Known(inert.Terminal(text), s.Privacy.Secrets...), limit)
}

// converse asks the model until it has concluded. The error may be published.
func (s *session) converse(ctx context.Context) (*verdict.Diagnosis, error) {
	lastStep := s.MaxSteps
	for step := 1; step <= lastStep; step++ {
		s.Progress(fmt.Sprintf("asking %s (step %d)", s.Model.Name(), step))
		reply, err := s.Model.Reply(ctx, s.conversation)
		s.tokens += reply.Tokens
		if err != nil {
			return nil, err
		}
		slog.DebugContext(ctx, "the model replied", "step", step, "calls", len(reply.Calls), "tokens", reply.Tokens)

		results, diagnosis := s.answer(ctx, reply.Calls)
		if diagnosis != nil {
			diagnosis.Steps = step
			return diagnosis, nil
		}
		if s.refusals > maxRefusals {
			return nil, errors.New("the evidence did not bear out the model's conclusion; --verbose shows why")
		}
		if s.size > maxConversation {
			lastStep = min(lastStep, step+2)
		}

		turn := model.Turn{Reply: reply, Results: results, Note: warning(lastStep - step)}
		if len(reply.Calls) == 0 {
			s.reminders++
			if s.reminders > maxReminders {
				return nil, errors.New("the model answered in prose, and called no tool")
			}
			turn.Note = strings.TrimSpace("Only tool calls are read. Call a tool, or conclude. " + turn.Note)
		}
		s.conversation.Turns = append(s.conversation.Turns, turn)
	}
	return nil, fmt.Errorf("the model reached no conclusion in %s", prose.Count(lastStep, "step"))
}

// warning returns what the model is told when it has so many replies left, or "".
func warning(left int) string {
	switch left {
	case 2:
		return "You have two replies left. Conclude now, so that you can still correct a refusal."
	case 1:
		return "This is your last reply. Call conclude, with low confidence or the cause unknown if need be."
	}
	return ""
}

// answer returns the result of each call, or else the first conclusion that passes the check.
func (s *session) answer(ctx context.Context, calls []model.Call) (results []string, _ *verdict.Diagnosis) {
	for i, call := range calls {
		var result string
		switch {
		case i >= maxCallsInReply:
			result = fmt.Sprintf("Not run: a reply may make %d calls.", maxCallsInReply)
		case call.Tool == concludeTool:
			diagnosis, faults := s.conclude(ctx, call.Arguments)
			if len(faults) == 0 {
				return nil, diagnosis
			}
			s.refusals++
			result = "Refused. Put this right, and conclude again:\n- " + strings.Join(faults, "\n- ")
			slog.DebugContext(ctx, "the conclusion is refused", "text", result)
		case s.size > maxConversation:
			result = "Not run: the conversation is full. Conclude from what you have seen."
		default:
			result = s.look(ctx, call)
		}
		s.size += len(call.Arguments) + len(result)
		results = append(results, redact.Known(result, s.Privacy.Secrets...))
	}
	return results, nil
}

// look runs one of the tools that read the tree.
func (s *session) look(ctx context.Context, call model.Call) string {
	const maxShown = 200
	described := s.plain(call.Tool+" "+call.Arguments, maxShown)
	s.Progress(described)
	answer, err := tools.Call(ctx, s.tree, call.Tool, []byte(call.Arguments), tools.ModelBudget)
	slog.DebugContext(ctx, "the model called a tool", "text", described, "bytes", len(answer), "failed", err != nil)
	if err != nil {
		return "Error: " + redact.String(err.Error())
	}
	s.shown.WriteString("\n" + answer)
	return answer
}
