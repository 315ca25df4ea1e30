package main

import (
	"io"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/internal/privacy"
)

// A cli is one invocation of the program: its streams, its flags and, once it is configured, its App.
type cli struct {
	*app.App

	stdin          io.Reader
	stdout, stderr io.Writer
	now            time.Time

	configPath, format, repo string
	evidence                 []string
	timeout                  time.Duration
	write                    bool
	started                  bool

	policy   privacy.Policy // of everything that is printed
	cleanups []func()

	mu   sync.Mutex
	busy bool // a progress line is showing
}

// configure reads the configuration and the environment, and wires the App. It contacts nothing.
func (c *cli) configure() error {
	setup, err := app.Load(app.Options{ConfigPath: c.configPath, Repo: c.repo, Write: c.write})
	c.policy = setup.Privacy()
	if err != nil {
		return err
	}
	return c.open(setup)
}

// open wires an App from a setup, in place of any earlier one.
func (c *cli) open(setup app.Setup) error {
	c.policy = setup.Privacy()
	opened, err := app.New(setup, c.progress)
	if err != nil {
		return err
	}
	c.App = opened
	c.limitModel(modelShare)
	c.onClose(opened.Close)
	return nil
}

// modelShare is the share of --timeout after which a model is asked no more.
const modelShare = 0.8

func (c *cli) limitModel(share float64) {
	if c.Investigator != nil {
		c.Investigator.Deadline = c.now.Add(time.Duration(share * float64(c.timeout)))
	}
}

// onClose registers a function to run when the program ends, before those registered earlier.
func (c *cli) onClose(cleanup func()) { c.cleanups = append(c.cleanups, cleanup) }

func (c *cli) close() {
	c.progress("")
	for _, cleanup := range slices.Backward(c.cleanups) {
		cleanup()
	}
}

const evidenceUsage = "private cluster dumps to add: a file, folder, .tar.gz, .zip or s3:// address (repeatable)"

func (c *cli) addRepoFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&c.repo, "repo", "", "the GitOps repository: a local clone, a git address or owner/name")
}

func (c *cli) addWriteFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.write, "write", false, "carry out the planned actions, instead of printing them")
}
