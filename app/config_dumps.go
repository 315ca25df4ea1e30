package app

import (
	"fmt"
	"regexp"
	"strings"
)

var bucketPattern = regexp.MustCompile(`^[a-z0-9.*-]+$`)

// tidyDumps takes buckets as people paste them, and refuses a pattern that could match no bucket.
func (c *Config) tidyDumps() error {
	for i := range c.Dumps {
		rule := &c.Dumps[i]
		rule.Profile = strings.TrimSpace(rule.Profile)
		if len(rule.Buckets) == 0 {
			return fmt.Errorf("dumps entry %d has no buckets", i+1)
		}
		for j, written := range rule.Buckets {
			bucket := strings.ToLower(strings.TrimSpace(written))
			bucket = strings.TrimSuffix(strings.TrimPrefix(bucket, "s3://"), "/")
			if !bucketPattern.MatchString(bucket) {
				return fmt.Errorf("dumps entry %d: %q must be one bucket's name, without a path; * stands for any text", i+1, written)
			}
			rule.Buckets[j] = bucket
		}
	}
	return nil
}
