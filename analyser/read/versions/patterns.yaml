# Log lines that tell which version of something a build installed or ran.
# A pattern is tried on a line without its colours, prefixes and indentation. One that starts with plain text or ^ is fastest.
#
#   kind      what is installed, as a report calls it: "the KIND NAME moved from 1.0 to 1.1"
#   pattern   a regular expression with the groups `name` and `version`. It may match several times in a line
#   name      the name, for a pattern that has no such group
#   contains  text of four or more characters that the line holds, in the same letter case. Only such
#             lines are tried, so rare text keeps the scan fast. Default: the pattern's plain beginning
#   follows   instead of `contains`: text of the line above a list. The lines below it are tried until one does not match

# - Installed hashicorp/aws v6.37.0 (signed by HashiCorp)
- kind: Terraform provider
  contains: "- Installed "
  pattern: &provider '- (?:Installed|Using|\w+ previously-installed) (?P<name>[\w.-]+(?:/[\w.-]+){1,2}) v(?P<version>\d[\w.+-]*)'
# - Using previously-installed hashicorp/aws v6.37.0
- {kind: Terraform provider, contains: "previously-installed ", pattern: *provider}
# - Using hashicorp/aws v6.37.0 from the shared cache directory
- {kind: Terraform provider, contains: "shared cache directory", pattern: *provider}
# Downloading registry.terraform.io/terraform-aws-modules/vpc/aws 5.8.1 for vpc...
- kind: Terraform module
  contains: "Downloading "
  pattern: 'Downloading (?:[\w-]+\.[\w.-]+/)?(?P<name>[\w-]+/[\w-]+/[\w-]+) (?P<version>\d[\w.+-]*) for '

# Pulled: ghcr.io/argoproj/argo-helm/argo-cd:7.3.4
- kind: Helm chart
  pattern: 'Pulled: \S+/(?P<name>[\w.-]+):v?(?P<version>\d+\.\d+[\w.+-]*)'
# CHART PATH: /root/.cache/helm/repository/argo-cd-7.3.4.tgz
- kind: Helm chart
  pattern: 'CHART PATH: \S*/(?P<name>[\w.-]+?)-v?(?P<version>\d+\.\d+\.[\w.+-]+)\.tgz'
# CHART: argo-cd-7.3.4
- kind: Helm chart
  pattern: 'CHART: (?P<name>[\w.-]+?)-v?(?P<version>\d+\.\d+\.[\w.+-]+)'
# A row of `helm list`: argocd  argocd  1  2026-09-01 04:10:00 +0000 UTC  deployed  argo-cd-7.3.4  v2.11.4
- kind: Helm chart
  contains: "deployed"
  pattern: '\tdeployed\s+(?P<name>[\w.-]+?)-v?(?P<version>\d+\.\d+\.[\w.+-]+)'

# Successfully installed boto3-1.34.1 typing_extensions-4.12.2
- kind: Python package
  contains: "Successfully installed "
  pattern: ' (?P<name>[A-Za-z][\w.-]*)-(?P<version>\d+\.[\w.!+]*\w)'
# Requirement already satisfied: boto3>=1.30 in /usr/lib/python3/site-packages (1.34.1)
- kind: Python package
  pattern: 'Requirement already satisfied: (?P<name>[\w.-]+).* \((?P<version>\d[\w.!+]*)\)$'
# uv: Installed 2 packages in 9ms
#      - boto3==1.33.0
#      + boto3==1.34.1
- kind: Python package
  follows: " packages in "
  pattern: &uv '^(?:- \S+==|[+~] (?P<name>[\w.-]+)==(?P<version>\d[\w.!+]*))'
- {kind: Python package, follows: " package in ", pattern: *uv}

# npm ls, and yarn: ├── @scope/name@1.2.3
- kind: npm package
  contains: "─ "
  pattern: &tree '(?:─|--) (?P<name>(?:@[\w.-]+/)?[\w.-]+)@(?P<version>\d+\.\d+\.[\w.+-]+)'
- {kind: npm package, contains: "+-- ", pattern: *tree}
- {kind: npm package, contains: "`-- ", pattern: *tree}
# npm http fetch GET 200 https://npm.example.com/@scope/name/-/name-1.2.3.tgz 45ms
- kind: npm package
  pattern: 'npm http fetch GET 200 \S*?/(?P<name>(?:@[\w.-]+/)?[\w.-]+)/-/[\w.-]+?-(?P<version>\d+\.\d+\.[\w.+-]+)\.tgz'
# pnpm: devDependencies:
#       + typescript 5.5.4
- kind: npm package
  follows: "ependencies:"
  pattern: '^\+ (?P<name>(?:@[\w.-]+/)?[\w.-]+)[ @](?P<version>\d+\.\d+\.[\w.+-]+)'

# go: downloading github.com/onsi/ginkgo/v2 v2.28.1
- kind: Go module
  pattern: 'go: downloading (?P<name>[\w.~/-]+) v(?P<version>\d[\w.+-]*)'

# dnf:  Installing       : openssl-libs-1:3.2.2-6.el9.x86_64     3/12
# dnf5: [3/12] Installing openssl-libs-1:3.2.2-6.fc41.x86_64 100%
- kind: RPM package
  pattern: 'Installing  *(?:: )?(?P<name>[\w.+-]+)-(?:\d+:)?(?P<version>[\w.+~^]+-[\w.+~^]+)\.(?:x86_64|aarch64|noarch)\b'
# The same after Upgrading or Downgrading.
- kind: RPM package
  pattern: 'grading  *(?:: )?(?P<name>[\w.+-]+)-(?:\d+:)?(?P<version>[\w.+~^]+-[\w.+~^]+)\.(?:x86_64|aarch64|noarch)\b'
# microdnf: Installing: openssl-libs;1:3.2.2-6.el9;x86_64;ubi-9-baseos-rpms
- kind: RPM package
  pattern: 'Installing: (?P<name>[\w.+-]+);(?:\d+:)?(?P<version>[\w.+~^-]+);'

# git version 2.39.5
# go version go1.26.0 linux/amd64
# Docker version 24.0.7, build afdd53b
# A sentence that goes on after the version, as in "cluster version 4.22.1 is not ready", does not match.
- kind: tool
  contains: " version"
  pattern: '^(?P<name>[A-Za-z][\w.-]*) version:? (?:v|go)?(?P<version>\d+\.\d+[\w.+-]*)(?:$|,| \(| \w+/\w+$)'
- {kind: tool, name: terraform, pattern: 'Terraform v(?P<version>\d+\.\d+\.[\w.+-]+)$'}
- {kind: tool, name: tofu, pattern: 'OpenTofu v(?P<version>\d+\.\d+\.[\w.+-]+)$'}
- {kind: tool, name: helm, contains: "BuildInfo{", pattern: 'version\.BuildInfo\{Version:"v(?P<version>[\w.+-]+)"'}
- {kind: tool, name: kubectl, contains: " Version: v1.", pattern: '^Client Version: v(?P<version>1\.[\w.+-]+)$'}
- {kind: tool, name: oc, contains: " Version: 4.", pattern: '^Client Version: (?P<version>4\.[\w.+-]+)$'}
- {kind: tool, name: aws-cli, pattern: 'aws-cli/(?P<version>\d+\.\d+\.\d+) Python/'}
- {kind: tool, name: python, contains: "Python 3.", pattern: '^Python (?P<version>3\.\d+\.\w+)$'}
