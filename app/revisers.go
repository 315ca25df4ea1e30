package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/ci-analyser/ci-analyser/analyser"
	"github.com/ci-analyser/ci-analyser/bot"
	"github.com/ci-analyser/ci-analyser/bot/plan"
)

// A Reviser returns an analysis with something added to it or, beside an error, as it was.
type Reviser = func(*analyser.Analysis) (*analyser.Analysis, error)

// TicketLinker adds the bot's ticket to an analysis, if the tracker's credentials are set.
func (a *App) TicketLinker(ctx context.Context) Reviser {
	read := sync.OnceValues(func() (plan.Tickets, error) {
		tracker, err := a.Tracker(ctx)
		if errors.Is(err, ErrNoCredentials) {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return bot.ListTickets(ctx, tracker)
	})
	return func(analysis *analyser.Analysis) (*analyser.Analysis, error) {
		tickets, err := read()
		return tickets.Link(analysis), err
	}
}

// PullReader is [bot.Bot.Reviser] for a failure of the branch. With local builds and a local clone, it leaves GitHub alone.
func (a *App) PullReader(ctx context.Context, since, now time.Time) Reviser {
	connect := sync.OnceValues(func() (Reviser, error) {
		b, err := a.Bot(ctx)
		if err != nil {
			return nil, err
		}
		return b.Reviser(ctx, since, now)
	})
	return func(analysis *analyser.Analysis) (*analyser.Analysis, error) {
		if !a.Config.UsesGitHub() || !analysis.FailedOnBranch() {
			return analysis, nil
		}
		revise, err := connect()
		if err != nil {
			return analysis, err
		}
		return revise(analysis)
	}
}

// DiagnosisFinder adds to an analysis the diagnosis that an earlier command has left, if it can find one.
func (a *App) DiagnosisFinder(ctx context.Context) Reviser {
	learn := sync.OnceValues(func() (plan.Tickets, error) { return a.LearnDiagnoses(ctx) })
	return func(analysis *analyser.Analysis) (*analyser.Analysis, error) {
		_, err := learn()
		return a.Investigator.Recall(ctx, analysis), err
	}
}
