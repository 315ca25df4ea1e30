# Log lines that tell which commit a build used, best evidence first.
#
#   pattern  a regular expression that starts with four or more plain characters, with
#            the groups `commit`, `repository`, or both; and optionally `branch`
#   other    the commit is not of the deployed repository, but of the one last named

# Cloned at <commit> (https://github.com/owner/name/tree/<commit>)
- pattern: 'Cloned at (?P<commit>[0-9a-f]{40})\b(?: \(https?://[^/]+/(?P<repository>[\w.-]+/[\w.-]+)/tree/)?'
# Pinned name at <commit>; or with owner/name, or a git address
- pattern: 'Pinned (?:\S*?[/:])??(?P<repository>(?:[\w.-]+/)?[\w.-]+?)(?:\.git)? at (?P<commit>[0-9a-f]{40})\b'
- pattern: 'Using pinned commit (?P<commit>[0-9a-f]{40})\b'
# Repo: https://github.com/owner/name.git - Branch: main
- pattern: 'Repo: \S*[/:](?P<repository>[\w.-]+/[\w.-]+?)(?:\.git)?(?:\s+- Branch: (?P<branch>\w[\w./-]*)|\s|$)'
- pattern: 'working commit (?P<commit>[0-9a-f]{7,40})\b'
  other: true
