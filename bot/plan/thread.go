package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/analyser/incident"
	"github.com/ci-analyser/ci-analyser/analyser/overview"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/prose"
	"github.com/ci-analyser/ci-analyser/report"
	"github.com/ci-analyser/ci-analyser/slack"
)

// maxTold bounds what a thread's marker remembers of its replies.
const maxTold = 10

// A Thread is the first message of one of the bot's threads, with its marker read.
type Thread struct {
	slack.Message
	Memory Marker
}

// Threads are the bot's, oldest first.
type Threads []Thread

// ReadThreads returns the messages that have a thread's marker.
func ReadThreads(messages []slack.Message) Threads {
	var threads Threads
	for _, message := range messages {
		if m, ok := ReadMarker(message.Marker); ok && m.Kind == ThreadMessage && m.Failure != nil {
			threads = append(threads, Thread{message, m})
		}
	}
	return threads
}

// For returns the thread of a's failure, or nil.
func (threads Threads) For(a *analyser.Analysis) *Thread {
	return list.Find(threads, func(t Thread) bool { return t.Memory.Follows(a) })
}

// Steps returns what is due in the channel.
func (threads Threads) Steps(incidents []overview.Incident, limits Limits, now time.Time) []Step {
	var steps []Step
	for _, in := range followable(incidents, list.Map(threads, func(t Thread) Marker { return t.Memory })) {
		switch t := threads.For(in.Analysis); {
		case in.IsTolerated(now) && in.State != incident.Recovered:
		case t != nil:
			steps = append(steps, t.reconcile(in)...)
		case in.State == incident.Open:
			start := StartThread{threadText(in, nil)}
			steps = append(steps, Step{Summary: "start a thread on the failure in " + prose.List(in.Jobs), Writes: []Write{start}})
		}
	}
	return withinDailyLimits(steps, limits, ThreadMessage, list.Map(threads, func(t Thread) time.Time { return t.Posted }), now)
}

// newsOf returns what is worth a reply about an incident as it stands, its state aside.
func newsOf(in overview.Incident) []MarkedText {
	var news []MarkedText
	add := func(key string, line report.Line) {
		if len(line) > 0 {
			news = append(news, MarkedText{commentMarker(key), report.Note(line)})
		}
	}
	if d := in.Analysis.Diagnosis; d != nil && in.State != incident.Recovered {
		add(fmt.Sprintf("diagnosis %s %.12s %.12s", d.Cause, d.Suspect, d.Inside), report.DiagnosisNews(in))
	}
	if p := in.PullRequest; p != nil {
		add(fmt.Sprintf("revert %d %s, draft %t", p.Number, p.State, p.Draft), report.RevertNews(in))
	}
	return news
}

// threadText returns the first message of an incident's thread, which counts all its news as told.
func threadText(in overview.Incident, told []string) MarkedText {
	text := followText(ThreadMessage, in, in.State, report.Thread)
	m := &text.Marker
	m.Told = slices.Clone(told)
	for _, news := range newsOf(in) {
		if !slices.Contains(told, news.Marker.Key) {
			m.Told = append(m.Told, news.Marker.Key)
		}
	}
	m.Told = list.Last(m.Told, maxTold)
	return text
}

func (t Thread) reconcile(in overview.Incident) []Step {
	text := threadText(in, t.Memory.Told)
	if !t.Memory.isOutdatedBy(text.Marker) {
		return nil
	}
	var writes []Write
	if in.State != t.Memory.State {
		line := report.Recurrence(in)
		if in.State == incident.Recovered {
			line = report.Standing(in)
		}
		reply := MarkedText{commentMarker(t.Memory.changeKey(in.State)), report.Note(line)}
		// The thread may be weeks up the channel, and an open incident must be seen.
		writes = append(writes, ReplyInThread{Thread: t.ID, Reply: reply, Broadcast: in.State == incident.Open})
	}
	for _, news := range newsOf(in) {
		if !slices.Contains(t.Memory.Told, news.Marker.Key) {
			writes = append(writes, ReplyInThread{Thread: t.ID, Reply: news})
		}
	}
	action := "update"
	if len(writes) > 0 {
		action = "reply in"
	}
	return []Step{{Summary: action + " the thread on the failure in " + prose.List(in.Jobs), URL: t.URL, Writes: append(writes, EditThread{t.ID, text})}}
}

// StartThread posts a thread's first message, unless its failure has one.
type StartThread struct{ Message MarkedText }

func (w StartThread) text() report.Document { return w.Message.Body }

// EditThread replaces a thread's first message.
type EditThread struct {
	Thread  string
	Message MarkedText
}

func (EditThread) text() report.Document { return report.Document{} }

// ReplyInThread writes the bot's one reply with its marker's key. Broadcast shows it in the channel too.
type ReplyInThread struct {
	Thread    string
	Reply     MarkedText
	Broadcast bool
}

func (w ReplyInThread) text() report.Document { return w.Reply.Body }
