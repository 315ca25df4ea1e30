package redact

import (
	"strings"
	"testing"
)

func TestStringMasksCredentials(t *testing.T) {
	filler := strings.Repeat("Ab3x", 9)
	for _, tc := range []struct{ before, secret, after string }{
		{"cloning with ", "ghp_" + filler, " failed"},
		{"key ", "AKIA" + strings.Repeat("Q7", 8), " denied"},
		{"AWS_SECRET_ACCESS_KEY=", filler + "/z+", " aws s3 ls"},
		{"aws_secret_access_key = ", filler, ""},
		{"Authorization: Bearer ", "abcdef", ""},
		{"got ", "eyJ" + filler + "." + filler + "." + filler, " back"},
		{"https://ci:", "p@ss-word", "@git.example.com/x"},
		{`{"auths":{"quay.io":{"auth":"`, filler + "==", `"}}}`},
		{`{\"auth\":\"`, filler, `\"}`},
		{"password: ", "hunter22", ""},
		{"oc login --token ", "something-opaque", " api"},
		{"", "-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----", "\nnext"},
		{"  ", strings.Repeat("MIIEow+b", 8), ""},
		{"the bot's own ", "known-value", "."},
	} {
		got := String(tc.before+tc.secret+tc.after, "known-value", "")
		if want := tc.before + Mask + tc.after; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		if again := String(got); again != got {
			t.Errorf("masking %q again gives %q", got, again)
		}
	}
}

func TestStringLeavesEvidenceAlone(t *testing.T) {
	for _, text := range []string{
		"quay.io/example/operator@sha256:" + strings.Repeat("0a", 32),
		strings.Repeat("0a", 32),
		"TestCreateCluster/Main/EnsureMetricsForwarderWorkingOnEveryNodePool",
		"failed to get token: context deadline exceeded",
		"could not refresh token: 401 Unauthorized",
		`secret "pull-secret" not found`,
		"https://registry.example.com:5000/v2/app@sha256:0a",
		"missing bearer authentication",
	} {
		if got := String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestValueReachesNestedStrings(t *testing.T) {
	type line struct{ Text string }
	v := struct {
		Best  *line
		None  *line
		Lines []line
	}{Best: &line{"\x1b[31mknown\x1b[0m-value"}, Lines: []line{{"password=hunter2"}}}
	Value(&v, "known-value")
	if v.Best.Text != Mask || v.Lines[0].Text != "password="+Mask {
		t.Errorf("got %q and %q", v.Best.Text, v.Lines[0].Text)
	}
}
