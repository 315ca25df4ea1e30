package model

import "testing"

func TestGooglesTokenGoesToNoGateway(t *testing.T) {
	for address, want := range map[string]bool{
		"https://aiplatform-ours.p.googleapis.com": true,
		"http://127.0.0.1:8080":                    true,
		"":                                         false,
		"https://gateway.example.com":              false,
		"https://a.googleapis.com.example.com":     false,
		"http://aiplatform.googleapis.com":         false,
	} {
		if got := mayHaveGoogleToken(address); got != want {
			t.Errorf("%q gives %t", address, got)
		}
	}
}
