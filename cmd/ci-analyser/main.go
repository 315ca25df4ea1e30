// Command ci-analyser triages failed Prow jobs, and proposes a revert when a
// change of a deployed version is to blame.
//
// This package reads the flags, has package app wire the others together, and prints what they return.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ci-analyser/ci-analyser/analyser/tools"
	"github.com/ci-analyser/ci-analyser/app"
	"github.com/ci-analyser/ci-analyser/internal/inert"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/internal/redact"
	"github.com/ci-analyser/ci-analyser/prow"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1 // could not do its job, or only in part
	exitUsage  = 2 // wrong usage or configuration
)

// version is set by a release build.
var version string

func main() {
	collectLessWhileSmall()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// With SIGPIPE caught, a write to a closed pipe returns an error, and temporary folders are still removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	code := execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func usagef(format string, args ...any) error {
	return app.UsageError{Err: fmt.Errorf(format, args...)}
}

// execute runs one command, prints its error if it has one, and returns the exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := &cli{stdin: stdin, stdout: stdout, stderr: stderr, now: time.Now()}
	root := c.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	c.close()
	if err == nil {
		return exitDone
	}
	_, isUsageError := errors.AsType[app.UsageError](err)
	switch {
	case ctx.Err() != nil:
		c.printError("interrupted")
		return exitFailed
	case !c.started:
		c.printError(fmt.Sprintf("%s\nSee '%s --help'.", strings.TrimSpace(err.Error()), cmd.CommandPath()))
		return exitUsage
	case isUsageError, errors.Is(err, prow.ErrAddress):
		c.printError(err.Error())
		return exitUsage
	}
	c.printError(err.Error())
	return exitFailed
}

// printError writes to standard error a message that may quote untrusted text.
func (c *cli) printError(message string) {
	message = redact.Known(inert.Terminal(message), c.policy.Secrets...)
	// The sweep and the bot may report the same problem.
	message = strings.Join(slices.Compact(strings.Split(message, "\n")), "\n  | ")
	fmt.Fprintln(c.stderr, "ci-analyser:", inert.Actions(message))
}

func (c *cli) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ci-analyser",
		Short: "Triage failed Prow jobs, and revert the change that broke one",
		Long: `ci-analyser says what failed in a Prow build, since when, and which change in a
GitOps repository can be to blame. Nothing is written to GitHub or Slack
without --write.`,
		Example: `  ci-analyser demo
  ci-analyser analyse https://prow.example.com/view/gs/BUCKET/logs/JOB/ID`,
		Version:       programVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&c.configPath, "config", "", "configuration file (default "+app.DefaultConfig+", if present)")
	flags.StringVarP(&c.format, "output", "o", formats[0], strings.Join(formats, ", "))
	flags.DurationVar(&c.timeout, "timeout", 30*time.Minute, "give up after this long")
	flags.BoolP("verbose", "v", false, "log each request, git command and decision to standard error")
	_ = root.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	cobra.EnableCommandSorting = false
	root.AddCommand(c.demoCommand(), c.analyseCommand(), c.timelineCommand(), c.changesCommand(), c.revertCommand(),
		c.initCommand(), c.doctorCommand(), c.backtestCommand(), c.runCommand(), c.incidentsCommand(), c.respondCommand())
	root.AddCommand(list.Map(tools.All, c.toolCommand)...)
	root.AddCommand(c.mcpCommand())
	return root
}

// do returns a cobra RunE that applies the global flags and then calls work.
// An error before it has set c.started is reported as wrong usage.
func (c *cli) do(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := c.checkFormat(); err != nil {
			return err
		}
		c.started = true
		if on, _ := cmd.Flags().GetBool("verbose"); on {
			slog.SetDefault(c.verboseLogger())
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), c.timeout)
		c.onClose(cancel)
		err := work(ctx, args)
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return fmt.Errorf("gave up after %s; raise --timeout: %w", c.timeout, err)
		}
		return err
	}
}

// configured is like do, and also reads the configuration before it calls work.
func (c *cli) configured(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return c.do(func(ctx context.Context, args []string) error {
		if err := c.configure(); err != nil {
			return app.UsageError{Err: err}
		}
		return work(ctx, args)
	})
}

// needs accepts exactly one argument, and says what it is.
func needs(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument: %s", cmd.Name(), what)
		}
		return nil
	}
}

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
