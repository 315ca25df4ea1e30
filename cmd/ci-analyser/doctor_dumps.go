package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
	"github.com/ci-analyser/ci-analyser/analyser/read/scan/s3"
	"github.com/ci-analyser/ci-analyser/internal/list"
	"github.com/ci-analyser/ci-analyser/prow"
	"github.com/ci-analyser/ci-analyser/report"
)

// checkDumps is doctor's check of S3: each entry's credentials and buckets, and then
// the dumps that the jobs' recent failures point to.
func (c *cli) checkDumps(ctx context.Context) []report.CheckResult {
	if len(c.Config.Dumps) == 0 {
		return []report.CheckResult{remark("dumps", "no S3 bucket is listed, so reports only name the dumps that a log points to")}
	}
	client := s3.New(c.Config.Dumps)
	var results []report.CheckResult
	for i, rule := range c.Config.Dumps {
		results = append(results, checkDumpRule(ctx, client, fmt.Sprint("dumps entry ", i+1), rule))
	}
	var checked []string
	for _, job := range c.Config.Jobs {
		folder, _, err := c.Analyser.Prow.Resolve(ctx, job.URL)
		if err != nil {
			continue // the check of the job reports it
		}
		for _, address := range c.recentDumpAddresses(ctx, folder) {
			bucket := address.Bucket()
			if !slices.Contains(checked, bucket) {
				checked = append(checked, bucket)
				result := checkDump(ctx, client, "bucket "+bucket, address.URL)
				result.Private = folder.Private()
				results = append(results, result)
			}
		}
	}
	return results
}

const (
	credentialsFix = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or set profile to one in the files that AWS_CONFIG_FILE and AWS_SHARED_CREDENTIALS_FILE name."
	dumpRightsFix  = "Give the account s3:GetObject and s3:ListBucket on the bucket, and check that its keys have not expired."
	endpointFix    = "Check AWS_REGION and AWS_ENDPOINT_URL_S3."
)

// checkDumpRule checks an entry's credentials, and the buckets that it names in full.
func checkDumpRule(ctx context.Context, client *s3.Client, subject string, rule s3.Rule) report.CheckResult {
	if err := client.CheckCredentials(ctx, rule.Profile); err != nil {
		return broken(subject, err.Error(), credentialsFix)
	}
	account := "the environment"
	if rule.Profile != "" {
		account = "the profile " + rule.Profile
	}
	var patterns []string
	for _, bucket := range rule.Buckets {
		if strings.Contains(bucket, "*") {
			patterns = append(patterns, bucket)
			continue
		}
		switch err := client.CheckBucket(ctx, rule.Profile, bucket); {
		case errors.Is(err, s3.ErrNotFound):
			return broken(subject, "there is no bucket "+bucket, "Copy its name from the s3:// address in a failed build's log.")
		case errors.Is(err, s3.ErrForbidden):
			return broken(subject, account+" may not list "+bucket, dumpRightsFix)
		case err != nil:
			return broken(subject, err.Error(), endpointFix)
		}
	}
	if len(patterns) > 0 {
		finding := fmt.Sprintf("%s has credentials; access to %s can be tried only on a dump that a recent failure points to", account, strings.Join(patterns, ", "))
		return remark(subject, finding)
	}
	return fine(subject, account+" may list "+strings.Join(rule.Buckets, ", "))
}

// checkDump tries to open one dump that a log points to.
func checkDump(ctx context.Context, client *s3.Client, subject, address string) report.CheckResult {
	if !client.Allows(address) {
		return remark(subject, "a recent failure points to a dump in it, but it is not listed under dumps")
	}
	switch err := client.CheckObject(ctx, address); {
	case err == nil:
		return fine(subject, address+" can be read")
	case errors.Is(err, s3.ErrNotFound):
		return fine(subject, "access is granted, but "+address+" has expired")
	case errors.Is(err, s3.ErrForbidden), errors.Is(err, s3.ErrCredentials):
		return broken(subject, "access to "+address+" is denied", dumpRightsFix)
	default:
		return broken(subject, err.Error(), endpointFix)
	}
}

// recentDumpAddresses returns the addresses in a job's last few builds, newest first. It skips what cannot be read.
func (c *cli) recentDumpAddresses(ctx context.Context, job prow.Job) []scan.DumpAddress {
	const builds = 7
	var addresses []scan.DumpAddress
	ids, _ := job.IDs(ctx, c.now, builds)
	for _, id := range slices.Backward(list.Last(ids, builds)) {
		build, err := c.Analyser.Scanner.Metadata(ctx, job, id)
		if err == nil && build.Result == prow.Failure {
			contents, _ := c.Analyser.Scanner.Logs(ctx, job, build)
			addresses = append(addresses, contents.DumpAddresses...)
		}
	}
	return addresses
}
