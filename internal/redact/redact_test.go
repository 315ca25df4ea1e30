package redact

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

// Secrets of the shapes that programs and people make. They are built here so that no scanner takes them for real.
var (
	generated = "Vn" + strings.Repeat("4c7e", 4) + "Tq" + strings.Repeat("b90d", 4)
	passwords = []string{generated, "tr0ub4dor", "staplebatteryhorse", "Swordfish", "p@ss-w0rd!x", "Kq(7z[x<9", "Qw3rT-7yU1o-p4SdF-9gH2j"}
	tokens    = []string{generated, strings.Repeat("3fa9", 10), "3fa91c0e-77b2-4c1d-9e0a-5b6c7d8e9f01", "wJ4lr/K7MDe+bPxRf1CYzq8LmN0vHs2T", "kQzXbWmRtLpJvNcHdFgS"}
)

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// expectMasked puts each secret where a form has §, alone and in the middle of a message.
func expectMasked(t *testing.T, secrets []string, forms string) {
	t.Helper()
	for form := range strings.SplitSeq(strings.TrimSpace(forms), "\n") {
		form = strings.ReplaceAll(strings.TrimLeft(form, "\t"), "¶", "\n")
		for _, prefix := range []string{"", "ERROR: step failed: "} {
			for _, secret := range secrets {
				got := String(prefix + strings.ReplaceAll(form, "§", secret))
				if want := prefix + strings.ReplaceAll(form, "§", Mask); got != want {
					t.Errorf("with %s:\n got %s\nwant %s", secret, got, want)
				}
				if again := String(got); again != got {
					t.Errorf("masking %q again gives %q", got, again)
				}
			}
		}
	}
}

func TestAPasswordIsMaskedWhateverItLooksLike(t *testing.T) {
	expectMasked(t, passwords, `
		password: §
		ADMIN_PASS=§ ./deploy.sh
		export PGPASSWORD='§'
		MYSQL_PWD="§"
		DB_PASSWORD_B64=§
		spring.datasource.password = §
		{"user":"ci","passphrase":"§","port":5432}
		{\"password\":\"§\"}
		{'password': '§'}
		{"msg":"connecting with password=§"}
		:password => "§"
		env["API_TOKEN"] = "§"
		&{Login:ci Password:§ Port:5432}
		&db.Config{Password:"§", Port:5432}
		map[password:§ user:ci]
		map[X-Api-Key:[§] Accept:[*/*]]
		Password: (string) (len=9) "§",
		<password>§</password>
		Server=db;Pwd=§;Encrypt=true
		POST /login?user=ci&password=§&next=home
		client_secret=§&grant_type=client_credentials
		//registry.example.com/:_authToken=§
		X-Vault-Token: §
		Authorization: Basic §
		"Authorization": ["Bearer §"]
		curl -H "Authorization: token §" https://api.example.com
		Set-Cookie: _oauth=§; Path=/; Secure
		Cookie: a=§; b=§
		curl -b "sid=§" https://example.com
		[{"name":"SMTP_PASSWORD","value":"§"},{"name":"PORT","value":"smtps"}]
		{"value":"§","name":"API_TOKEN"}
		{Name:DB_PASS Value:§ ValueFrom:nil}
		- name: DB_PASSWORD¶  value: §¶- name: REGION¶  value: eu-west-1
		ParameterKey=MasterPassword,ParameterValue=§
		aws ssm put-parameter --name /ci/db/password --value §
		variable "admin_password" {¶  default = "§"¶}
		postgres://ci:§@db.example.com/app
		ci:§@tcp(db:3306)/app
		oc login -u kubeadmin -p § https://api.example.com:6443
		docker login --username ci -p '§' quay.io
		az login --service-principal -u app -p=§ --tenant t
		["podman", "login", "-p", "§", "quay.io"]
		[helm registry login quay.io -p §]
		argocd login argo.example.com --password § --insecure
		["rosa", "login", "--token", "§"]
		skopeo inspect --creds=§ docker://quay.io/x
		helm install --set auth.adminPassword=§,replicas=2 app
		keytool -storepass § -list
		curl -sSu ci:§ https://example.com
		curl --fail --user 'ci:§' https://example.com
		vault login -no-print §
		gh auth login --with-token <<< §
		ssh-keygen -t ed25519 -N § -f id
		Password for user ci: §
		signing in with password "§"
		state=%7B%22password%22%3A%22§%22%7D
		https://ci:§@example.com/a@b
		sshpass -p § ssh -p 2222 core@bastion
		mysql -h db -u root -p§ app
		redis-cli -h cache -a § ping
		htpasswd -c -B -b users.htpasswd ci §
		htpasswd -nbB ci §
		echo § | podman login --password-stdin quay.io
		aws configure set aws_session_token §
		kubectl create secret generic db --from-literal=dsn=§ --from-literal=other='§'
		CREATE ROLE app WITH PASSWORD '§';
		machine example.com login ci password §`)
}

func TestAGeneratedValueIsMaskedUnderAnyKeyThatMayBeSecret(t *testing.T) {
	expectMasked(t, tokens, `
		key: §
		STRIPE_KEY=§
		SECRET_KEY_BASE=§
		GITHUB_TOKEN_STAGING=§
		{"appId":"x","secret":"§"}
		{"auths":{"quay.io":{"auth":"§"}}}
		client-key-data: §
		AccountName=ci;AccountKey=§;EndpointSuffix=core.windows.net
		https://b.example.com/k?X-Amz-Expires=60&X-Amz-Signature=§
		https://b.example.com/k?sv=2024&sig=§&sp=r
		https://maps.example.com/api?key=§
		X-Hub-Signature: §
		Authorization: §
		JSESSIONID=§
		tool --key § run
		logging in with token § now
		the password is §`)
}

func TestASecretIsMaskedByItsFormat(t *testing.T) {
	var secrets []string
	for prefix := range strings.FieldsSeq("ghp_ github_pat_ glpat- xoxb- sk- sha256~ hvs. ATATT3 glsa_ npm_ ya29. dckr_pat_") {
		secrets = append(secrets, prefix+generated)
	}
	expectMasked(t, append(secrets,
		"AKIA"+strings.Repeat("Q7", 8),
		"eyJ"+generated+"."+generated+"."+generated,
		`-----BEGIN PRIVATE KEY-----\n`+generated+`\n-----END PRIVATE KEY-----`,
		"-----BEGIN RSA PRIVATE KEY----- "+generated,
		encode("-----BEGIN EC PRIVATE KEY-----\n"+generated),
		encode("{\n  \"type\": \"service_account\",\n  \"project_id\": \"cut short"),
		encode(`{"clientId":"ci","clientSecret":"`+generated+`"}`),
		encode("[default]\naws_access_key_id = x"),
	), "got § back")
}

func TestOrdinaryLinesStayWhole(t *testing.T) {
	commit, digest := strings.Repeat("0a1b", 10), strings.Repeat("0a1b", 16)
	for line := range strings.SplitSeq(`mkdir -p /tmp/login/output
		ssh -p 2222 core@login.example.com
		docker login quay.io && docker run -p 8080:80 -u 1001:1001 app
		oc login --token=$TOKEN -p "${PASSWORD}"
		vault login failed: permission denied
		vault login -method=userpass username=ci
		could not read Password for 'https://github.com': terminal prompts disabled
		podman login --password-stdin quay.io
		mysql -P 3306 -p app
		psql -p 5432 -U postgres
		curl -sf https://example.com/health | sort -u
		secret "pull-secret" not found
		secrets "builder-dockercfg-x7k2p" is forbidden
		secret="clusters-2a8f1c9e0b7d4a6f8e3c5b1d9f0a7c2e/admin-kubeconfig" err="not found"
		"secret":"router-certs-default"
		secretName: database
		existingSecret: ledger-db
		secretKeyRef: {name: db, key: password}
		tokenFile: /var/run/secrets/token
		PWD=/home/prow/go/src/github.com/Azure/ARO-HCP
		automountServiceAccountToken: false
		max_tokens: 4000
		token expired at 2026-06-01T04:00:00Z
		failed to get token: context deadline exceeded
		could not refresh token: 401 Unauthorized
		invalid token: expired
		failed to fetch token: oauth2: cannot fetch
		reading password: unexpected EOF
		password authentication failed for user "ledger"
		failed to set password for the admin
		the --token flag is required
		GITHUB_TOKEN environment variable is not set
		missing bearer authentication
		open /var/run/secrets/token: permission denied
		Post "https://sts.example.com/token": dial tcp: i/o timeout
		x509: invalid signature: parent certificate cannot sign
		key: CriticalAddonsOnly
		key: node-role.kubernetes.io/control-plane
		had untolerated taint {key: dedicated=infra:NoSchedule}
		topologyKey: topology.kubernetes.io/zone
		"Error syncing" key="ledger/api-7d9f8b6c5d-x2x4z"
		missing keys: alpha, beta
		duplicate key value violates unique constraint "accounts_pkey"
		KeyError: 'shard_epoch'
		--- PASS: TestLogin2FA_v2beta1 (0.01s)
		pass=12 fail=0
		bypass=everything
		{Password: Host:db}
		- name: TOKEN_TTL_SECONDS¶  value: "86400"
		- name: DB_PASSWORD¶  valueFrom: {}¶- name: IMAGE¶  value: ledger
		password = var.db_password
		password = random_password.db.result
		token = os.Getenv("CI_TOKEN")
		secret_string = jsonencode({
		key=network/${ENVIRONMENT}.tfstate
		id-token: write
		password: {{ .Values.password | quote }}
		token: ${{ secrets.CI_TOKEN }}
		password: XXXXXXXX
		aws_kms_key.main: Creating...
		aws_secretsmanager_secret.db_password: Creation complete after 1s
		kms_key = arn:aws:kms:us-east-1:111122223333:key/3fa91c0e-77b2-4c1d-9e0a-5b6c7d8e9f01
		arn:aws:secretsmanager:us-east-1:111122223333:secret:db-Ab3xYz
		tests/test_token.py::test_secret::test_rotation FAILED
		token.go:42: request failed
		author: 1234567+someone@users.noreply.example.com
		https://registry.example.com:5000/v2/app@sha256:0a
		quay.io/example/auth-token:`+commit+`
		quay.io/example/operator@sha256:`+digest+`
		signature: sha256:`+digest+`
		cache_key=`+commit+`
		auth_commit: `+commit+`
		integrity sha512-`+encode(strings.Repeat("\xf3\x9c\x01", 21))+`
		`+digest+`
		TestCreateCluster/Main/EnsureMetricsForwarderWorkingOnEveryNodePool`, "\n") {
		line = strings.ReplaceAll(strings.TrimLeft(line, "\t"), "¶", "\n")
		if got := String(line); got != line {
			t.Errorf("%q became %q", line, got)
		}
	}
}

// In these files, each § is a secret that only the other lines reveal.
var files = map[string]string{
	"a Secret": `apiVersion: v1
data:
  dsn: §
  "tls.crt": §
kind: Secret
metadata:
  name: db
stringData:
  config.ini: |
    §
    §
---
kind: ConfigMap
data:
  region: eu-west-1
`,
	"a Secret in a list, in a template": `extraObjects:
- kind: ConfigMap
  data:
    region: eu-west-1
- kind: "Secret" # for the database
  data:
{{- if .Values.db }}
    dsn: §
{{- end }}
    host: {{ .Values.host | b64enc }}
- data:
    zone: eu-west-1a
  kind: ConfigMap
`,
	"a Secret in JSON":     "{\n  \"kind\": \"Secret\",\n  \"data\": {\n    \"dsn\": §\n  },\n  \"type\": \"Opaque\"\n}\n",
	"a Secret on one line": `{"data":{§},"kind":"Secret"}`,
	"pairs":                "env:\n- value: §\n  name: API_TOKEN\n- name: REGION\n  value: eu-west-1\n- name: SSH_PRIVATE_KEY\n  value: |\n    §\n",
	"nested keys":          "adminPassword:\n  value: §\n  length: 32\nprivateKey: >-\n  §\nreplicas: 2\n",
	"a generator":          "secretGenerator:\n- name: db\n  literals:\n  - dsn=§\nconfigMapGenerator:\n- literals:\n  - region=eu-west-1\n",
}

func TestForFileMasksEachLineByItsPlaceInTheFile(t *testing.T) {
	for name, form := range files {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			content := strings.ReplaceAll(form, "§", "letmein")
			maskLine := ForFile(strings.ReplaceAll(content, "\n", lineEnd))
			want := strings.Split(strings.ReplaceAll(form, "§", Mask), "\n")
			for i, line := range strings.Split(content, "\n") {
				if got := maskLine(i+1, line); got != want[i] {
					t.Errorf("%s: line %d is %q, want %q", name, i+1, got, want[i])
				}
			}
		}
	}
}

func TestForFileMasksMoreWithoutTheFile(t *testing.T) {
	maskLine := ForFile("")
	for line, want := range map[string]string{
		"    value: letmein":           "    value: " + Mask,
		"  dsn: " + encode("host=db1"): "  dsn: " + Mask,
		"  tag: 0a1b0a1b0a1b":          "  tag: 0a1b0a1b0a1b",
		"  pullPolicy: IfNotPresent":   "  pullPolicy: IfNotPresent",
	} {
		if got := maskLine(7, line); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAPhraseAndBytesAreMaskedWhole(t *testing.T) {
	for text, want := range map[string]string{
		"password: horse battery staple":          "password: " + Mask,
		"map[token:[104 117 110 116] user:[99]]":  "map[token:" + Mask + " user:[99]]",
		`password="with \"quotes\" in" user=ci`:   `password="` + Mask + `" user=ci`,
		"token=" + strings.Repeat(generated, 100): "token=" + Mask,
		"postgres://ci:wJ4lr/K7MDe@db/app":        "postgres://ci:" + Mask + "@db/app",
		"  " + strings.Repeat("Zk9/Qw+b", 8):      "  " + Mask,
	} {
		if got := String(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestValueReachesNestedStrings(t *testing.T) {
	type line struct {
		Text    string
		Context []string
	}
	v := struct {
		Best, None *line
		Lines      []line
	}{
		Best:  &line{Text: "\x1b[31mknown\x1b[0m-value"},
		Lines: []line{{Context: []string{"two\nlines", "- name: DB_PASSWORD", "  value: letmein"}}},
	}
	Value(&v, "known-value", "")
	want := []string{"two\nlines", "- name: DB_PASSWORD", "  value: " + Mask}
	if v.Best.Text != Mask || !slices.Equal(v.Lines[0].Context, want) {
		t.Errorf("got %q and %q", v.Best.Text, v.Lines[0].Context)
	}
}

func FuzzStringKeepsLines(f *testing.F) {
	for _, form := range files {
		f.Add(form)
	}
	f.Add(`oc login -p x; {"name":"TOKEN","value":"y"} Cookie: a=b password=[]string{"z"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if got := String(text); strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q", text, got)
		}
		ForFile(text)(1, text[:len(text)/2])
	})
}

func BenchmarkString(b *testing.B) {
	for name, line := range map[string]string{
		"ordinary":   `E0616 04:02:10.1 controller.go:329] "Reconciler error" err="context deadline exceeded" controller="hostedcluster"`,
		"with hints": `E0616 04:02:10.1 controller.go:329] "Reconciler error" err="failed to get token: secret \"x\" not found" key="ns/a"`,
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(line)))
			for b.Loop() {
				String(line)
			}
		})
	}
}
