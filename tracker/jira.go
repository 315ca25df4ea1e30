package tracker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ci-analyser/ci-analyser/internal/inert"
)

const (
	// markerProperty is the property of an issue or a comment that holds its marker.
	markerProperty = "ci-analyser"
	ticketFields   = "fields=creator,assignee,status,resolution,created,statuscategorychangedate&properties=" + markerProperty
	// maxADF is Jira's limit on a description, which counts its JSON.
	maxADF = 32767
)

// JiraSettings say where tickets go in Jira Cloud.
type JiraSettings struct {
	// URL is the site that people use. APIURL differs from it for a token with scopes.
	URL, APIURL  string
	Email, Token string
	// Project is the key of the project. Type, Labels and Fields are those of each new issue.
	Project, Type string
	Labels        []string
	Fields        map[string]any
}

// Jira is the [Tracker] of a Jira project.
type Jira struct {
	JiraSettings
	account string
}

type jiraUser struct{ AccountID string }

type jiraStatus struct {
	Name           string
	StatusCategory struct{ Key string }
}

func (s jiraStatus) isOpen() bool { return s.StatusCategory.Key != "done" }

type jiraMarker struct {
	Marker string `json:"marker"`
}

type jiraIssue struct {
	Key    string
	Fields struct {
		Creator, Assignee                 jiraUser
		Status                            jiraStatus
		Resolution                        struct{ Name string }
		Created, StatusCategoryChangeDate jiraTime
	}
	Properties map[string]jiraMarker
}

// ConnectJira checks the token, and finds out whose it is.
func ConnectJira(ctx context.Context, settings JiraSettings) (*Jira, error) {
	j := &Jira{JiraSettings: settings}
	j.URL = strings.TrimRight(j.URL, "/")
	j.APIURL = strings.TrimRight(cmp.Or(j.APIURL, j.URL), "/")
	var self jiraUser
	if err := j.call(ctx, http.MethodGet, "myself", nil, &self); err != nil {
		return nil, err
	}
	if self.AccountID == "" {
		return nil, errJiraLogin
	}
	j.account = self.AccountID
	return j, nil
}

// Tickets searches the project for the account's issues.
func (j *Jira) Tickets(ctx context.Context) ([]Ticket, error) {
	var tickets []Ticket
	for page := ""; ; {
		issues, next, err := j.search(ctx, "AND creator = currentUser()", page)
		if err != nil {
			return nil, err
		}
		tickets = append(tickets, j.own(issues...)...)
		if next == "" {
			return tickets, nil
		}
		page = next
	}
}

// search returns a page of the project's issues that meet a further condition, the highest key first.
func (j *Jira) search(ctx context.Context, condition, page string) (issues []jiraIssue, nextPage string, err error) {
	query := url.Values{"jql": {fmt.Sprintf("project = %q %s ORDER BY key DESC", j.Project, condition)}, "maxResults": {"100"}}
	if page != "" {
		query.Set("nextPageToken", page)
	}
	var found struct {
		Issues        []jiraIssue
		NextPageToken string
	}
	err = j.call(ctx, http.MethodGet, "search/jql?"+ticketFields+"&"+query.Encode(), nil, &found)
	return found.Issues, found.NextPageToken, err
}

// Latest reads the keys after the highest that the search knows, since reading by key does not lag.
func (j *Jira) Latest(ctx context.Context) ([]Ticket, error) {
	// A key is missing if its issue was deleted or moved, or is hidden from the account.
	const maxMissingKeys = 5
	issues, _, err := j.search(ctx, "", "")
	if err != nil {
		return nil, err
	}
	number := 0
	if len(issues) > 0 {
		number, _ = strconv.Atoi(strings.TrimPrefix(issues[0].Key, j.Project+"-"))
	}
	for missing := 0; missing < maxMissingKeys; {
		number++
		switch issue, err := j.issue(ctx, fmt.Sprint(j.Project, "-", number)); {
		case errors.Is(err, errJiraNotFound):
			missing++
		case err != nil:
			return nil, err
		default:
			issues = append(issues, issue)
			missing = 0
		}
	}
	return j.own(issues...), nil
}

func (j *Jira) issue(ctx context.Context, key string) (jiraIssue, error) {
	var issue jiraIssue
	err := j.call(ctx, http.MethodGet, "issue/"+key+"?"+ticketFields, nil, &issue)
	return issue, err
}

func (j *Jira) own(issues ...jiraIssue) []Ticket {
	var tickets []Ticket
	for _, issue := range issues {
		if issue.Fields.Creator.AccountID == j.account {
			tickets = append(tickets, j.ticketOf(issue))
		}
	}
	return tickets
}

// notPlanned matches the usual names of the statuses and resolutions for what will not be done.
var notPlanned = regexp.MustCompile(`(?i)won.?t|not a bug|not planned|declined|rejected|duplicate|obsolete|cancel|invalid`)

func (j *Jira) ticketOf(issue jiraIssue) Ticket {
	f := issue.Fields
	t := Ticket{
		Key: issue.Key, URL: j.URL + "/browse/" + issue.Key, Marker: issue.Properties[markerProperty].Marker,
		Open: f.Status.isOpen(), Assigned: f.Assignee.AccountID != "", Created: time.Time(f.Created),
	}
	if !t.Open {
		t.Closed = time.Time(f.StatusCategoryChangeDate)
		t.NotPlanned = notPlanned.MatchString(f.Status.Name + " " + f.Resolution.Name)
	}
	return t
}

// Ticket implements [Tracker].
func (j *Jira) Ticket(ctx context.Context, key string) (Ticket, error) {
	issue, err := j.issue(ctx, key)
	return j.ticketOf(issue), err
}

func (t Text) properties() []object {
	return []object{{"key": markerProperty, "value": jiraMarker{t.Marker}}}
}

func (j *Jira) newFields(title string, description Text) object {
	fields := object{"project": object{"key": j.Project}, "issuetype": object{"name": j.Type}}
	if len(j.Labels) > 0 {
		fields["labels"] = j.Labels
	}
	maps.Copy(fields, j.Fields)
	fields["summary"] = inert.Terminal(title)
	fields["description"] = description.Body.ADF(maxADF)
	return fields
}

// Create implements [Tracker].
func (j *Jira) Create(ctx context.Context, title string, description Text) (Ticket, error) {
	var created jiraIssue
	err := j.call(ctx, http.MethodPost, "issue", object{"fields": j.newFields(title, description), "properties": description.properties()}, &created)
	return j.ticketOf(created), err
}

// Edit implements [Tracker].
func (j *Jira) Edit(ctx context.Context, key string, description Text) error {
	fields := object{"description": description.Body.ADF(maxADF)}
	return j.call(ctx, http.MethodPut, "issue/"+key, object{"fields": fields, "properties": description.properties()}, nil)
}

type jiraTransition struct {
	ID     string
	To     jiraStatus
	Fields struct {
		Resolution struct{ AllowedValues []struct{ ID, Name string } }
	}
}

// SetOpen takes the workflow's first transition to an open status, or to one that means done.
func (j *Jira) SetOpen(ctx context.Context, key string, open bool) error {
	path := "issue/" + key + "/transitions"
	var workflow struct{ Transitions []jiraTransition }
	if err := j.call(ctx, http.MethodGet, path+"?expand=transitions.fields&sortByOpsBarAndStatus=true", nil, &workflow); err != nil {
		return err
	}
	leadsThere := func(t jiraTransition) bool { return t.To.isOpen() == open && !notPlanned.MatchString(t.To.Name) }
	i := slices.IndexFunc(workflow.Transitions, leadsThere)
	if i < 0 {
		return fmt.Errorf("the workflow of %s offers JIRA_EMAIL no transition for that", key)
	}
	transition := workflow.Transitions[i]
	request := object{"transition": object{"id": transition.ID}}
	for _, resolution := range transition.Fields.Resolution.AllowedValues {
		if !open && !notPlanned.MatchString(resolution.Name) {
			request["fields"] = object{"resolution": object{"id": resolution.ID}}
			break
		}
	}
	return j.call(ctx, http.MethodPost, path, request, nil)
}

// Comments reads the newest 100 comments.
func (j *Jira) Comments(ctx context.Context, key string) ([]Comment, error) {
	var page struct {
		Comments []struct {
			ID         string
			Author     jiraUser
			Properties []struct{ Value any } // other programs' may have any shape
		}
	}
	err := j.call(ctx, http.MethodGet, "issue/"+key+"/comment?orderBy=-created&maxResults=100&expand=properties", nil, &page)
	var own []Comment
	for _, comment := range slices.Backward(page.Comments) {
		for _, property := range comment.Properties {
			value, _ := property.Value.(object)
			if marker, ok := value["marker"].(string); ok && comment.Author.AccountID == j.account {
				own = append(own, Comment{ID: comment.ID, Marker: marker})
			}
		}
	}
	return own, err
}

// Comment implements [Tracker].
func (j *Jira) Comment(ctx context.Context, key string, comment Text) error {
	return j.call(ctx, http.MethodPost, "issue/"+key+"/comment", object{"body": comment.Body.ADF(maxADF), "properties": comment.properties()}, nil)
}

// DeleteComment implements [Tracker].
func (j *Jira) DeleteComment(ctx context.Context, key, id string) error {
	if err := j.call(ctx, http.MethodDelete, "issue/"+key+"/comment/"+id, nil, nil); !errors.Is(err, errJiraNotFound) {
		return err
	}
	return nil
}

// Check compares a new issue's fields with those that the project requires.
func (j *Jira) Check(ctx context.Context) error {
	type issueType struct{ ID, Name string }
	var form struct {
		IssueTypes []issueType
		Fields     []struct {
			FieldID, Name             string
			Required, HasDefaultValue bool
		}
	}
	path := "issue/createmeta/" + j.Project + "/issuetypes"
	if err := j.call(ctx, http.MethodGet, path+"?maxResults=200", nil, &form); err != nil {
		return err
	}
	i := slices.IndexFunc(form.IssueTypes, func(t issueType) bool { return t.Name == j.Type })
	if i < 0 {
		return fmt.Errorf("%s may create no issue of the type %q in %s", j.Email, j.Type, j.Project)
	}
	problems := []error{j.call(ctx, http.MethodGet, path+"/"+form.IssueTypes[i].ID+"?maxResults=200", nil, &form)}
	given := j.newFields("", Text{})
	for _, field := range form.Fields {
		isFilledByJira := field.HasDefaultValue || field.FieldID == "reporter"
		if field.Required && !isFilledByJira && given[field.FieldID] == nil {
			problems = append(problems, fmt.Errorf("%s requires the field %s, so tickets.fields needs %s", j.Project, field.Name, field.FieldID))
		}
	}
	return errors.Join(problems...)
}
