package report

import "github.com/ci-analyser/ci-analyser/analyser"

// maxDelayQuote is the most characters that the answer shows of a line that was slow or never came.
const maxDelayQuote = 140

// slowLine says what took far longer than in recent passes, in a step that timed out.
func slowLine(a *analyser.Analysis) Line {
	if a.Delay == nil || a.Delay.Slow == nil {
		return nil
	}
	slow := a.Delay.Slow
	text := quoted(slow.Text, maxDelayQuote).linkedTo(lineAddress(a, slow.Path, slow.Line))
	if slow.Pause {
		return Say("%s of silence, and at most %s in recent passes, after %s", slow.Took, slow.Usual, text)
	}
	return Say("%s, and at most %s in recent passes: %s", slow.Took, slow.Usual, text)
}

// missingLine names the line that recent passes printed where this build timed out.
func missingLine(a *analyser.Analysis) Line {
	if a.Delay == nil || a.Delay.NeverCame == nil {
		return nil
	}
	return Say("the line that recent passes print next: %s", quoted(a.Delay.NeverCame.Text, maxDelayQuote))
}
