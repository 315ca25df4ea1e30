package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	fx "github.com/ci-analyser/ci-analyser/fixtures"
)

func TestNoHeadlineCallsUnreadBuildsFreeOfFailures(t *testing.T) {
	t.Parallel()
	s := newSite(t, guiltyLately)
	s.configure("")
	s.gcs.Intercept(func(request string) int {
		if strings.Contains(request, "build-log.txt") {
			return http.StatusForbidden
		}
		return 0
	})
	for _, command := range []string{"run", "incidents"} {
		stdout, _ := s.exits(exitFailed, command)
		holds(t, stdout, "not everything could be read")
		if regexp.MustCompile(`no\s+(incident|failure)`).MatchString(stdout) {
			t.Errorf("%s prints:\n%s", command, stdout)
		}
	}
}

func TestFilesThatAreStillArrivingFailNoRun(t *testing.T) {
	t.Parallel()
	s := newSite(t, guiltyLately)
	s.configure("")
	const newest = "9000000000000000000"
	ended := fmt.Sprintf(`{"result": "FAILURE", "timestamp": %d}`, time.Now().Unix())
	s.gcs.Put(fx.Bucket, "logs/"+fx.Nightly+"/"+newest+"/finished.json", []byte(ended))

	holds(t, s.ok("analyse", "gs://"+fx.Bucket+"/logs/"+fx.Nightly+"/"+newest), "its files are still arriving", "so this may change")
}
