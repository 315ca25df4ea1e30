# What conditions mean, and the words that they come in. A configuration can add to this, in the same schema.

# The images, by last path element, and the templates that make a hosted cluster.
system:
  images: [hypershift-operator, hypershift, hypershift-rhel9-operator, hypershift-rhel8-operator,
    control-plane-operator, hypershift-control-plane, hypershift-control-plane-operator, ocp-release, ocp-v4.0-art-dev,
    hyperfleet-operator, hyperfleet-adapter]
  kinds: [HostedCluster, HostedControlPlane, NodePool]
  # The API group of a kind whose name others use too, as Karpenter does.
  groups: {NodePool: hypershift.openshift.io}

# Each kind, with the other names that commands know it by.
kinds:
  HostedCluster: [hc, hcs]
  HostedControlPlane: [hcp, hcps]
  NodePool: [np, nps]
  ClusterOperator: [co]
  ClusterVersion: []
  ManifestWork: []
  Deployment: [deploy]
  MachineConfigPool: [mcp]
  Machine: []
  Node: []
  Pod: []
  Job: []
  Certificate: []
  CertificateRequest: []

# Lines in the words of one test suite or tool. The first phrase that fits a line decides.
#
#   text      how the line starts, after its time and other prefixes; the whole line, if it ends in a placeholder.
#             Letter case counts. The placeholders are {kind}, {namespace}, {name}, {type}, {status}, {reason},
#             {message}, {phase}, and {any} for text to pass over.
#   kind, type, status   stand in for placeholders that the text does not have
#   ready     the {phase} that is Ready=True; default: Ready. Any other is Ready=False, with the phase as its reason
#   creates   the test has just created the resource; later phrases of its kind with no {name} are about it
#   gives_up  the test has stopped waiting
#
# A phrase with no phase, type or status is a heading: the conditions below it are its resource's.
phrases:
  # The e2e suites of rosa-hyperfleet-api.
  - {text: "Creating new HCP cluster: {name}", kind: &fleet HyperFleetCluster, creates: true}
  - {text: "HCP cluster created successfully: {name}", kind: *fleet, creates: true}
  - {text: "Cluster {name} created (id=", kind: *fleet, creates: true}
  - {text: "NodePool {name} created (id=", kind: NodePool, creates: true}
  - {text: "polled cluster /statuses {any}phase={phase}", kind: *fleet}
  - {text: "cluster {name}: phase={phase}", kind: *fleet}
  - {text: "{any}nodepool {name}: phase={phase}", kind: NodePool}
  - {text: "{any}cluster phase should be Ready, got {phase}{any}", kind: *fleet, gives_up: true}
  - {text: "{any}cluster phase should be Ready, got", kind: *fleet, type: Ready, status: "False", gives_up: true}
  - {text: "cluster should reach Ready phase", kind: *fleet, type: Ready, status: "False", gives_up: true}
  - {text: "nodepool should reach Ready phase", kind: NodePool, type: Ready, status: "False", gives_up: true}
  - {text: "nodepool {name} should be Ready", kind: NodePool, type: Ready, status: "False", gives_up: true}
  - {text: "nodepool {name} readyCondition should be True, got {status}", kind: NodePool, type: Ready, gives_up: true}
  - {text: "condition map[string]interface {}{{any} should be True", kind: *fleet, gives_up: true}
  - {text: "HCP initial cluster status", kind: *fleet}
  - {text: "HCP final cluster status", kind: *fleet}
  - {text: "polled cluster /statuses", kind: *fleet}
  - {text: "GET /clusters/{any}/statuses", kind: *fleet}
  - {text: "all controller_statuses", kind: *fleet}
  - {text: '"controller_statuses"', kind: *fleet}
  # OpenShift's installer.
  - {text: "{any}Cluster operator {name} {type} is {status} with {reason}:{message}", kind: ClusterOperator}
  # Kubernetes' e2e framework.
  - {text: "{any}Condition {type} of node {name} is {status} instead of {any}. Reason: {reason}, message:{message}", kind: Node}
  - {text: "{any}Condition {type} of node {name} is {status}, but Node is tainted", kind: Node}
  # check-conditions, which prints one condition a line.
  - {text: '{namespace} {kind} {name} Condition {type}={status} {reason} "{message}" ('}
  - {text: '{kind} {name} Condition {type}={status} {reason} "{message}" ('}

# Types and reasons that give away the kind of a resource that the text leaves unnamed.
telltales:
  HyperFleetCluster: [HostedClusterDegraded, HostedClusterNotAvailable, HostedClusterAvailable,
    MissingRequiredAdapters, AdaptersNotAtSameGeneration]
  HostedCluster: [EtcdAvailable, KubeAPIServerAvailable, ReconciliationSucceeded, SupportedHostedCluster,
    ValidHostedControlPlaneConfiguration, ValidReleaseInfo, IgnitionEndpointAvailable, ClusterVersionSucceeding,
    ClusterVersionAvailable, ClusterVersionProgressing, ClusterVersionUpgradeable, ClusterVersionRetrievedUpdates,
    ControlPlaneUpgradeable, KubeconfigWaitingForCreate, WaitingOnInfrastructureReady, WaitingForAvailable]
  ClusterVersion: [RetrievedUpdates, ReleaseAccepted]
  Pod: [PodScheduled, ContainersReady]
  NodePool: [AllMachinesReady, AllNodesHealthy, ValidGeneratedPayload, ReachedIgnitionEndpoint, ValidMachineConfig,
    UpdatingVersion, UpdatingConfig]

# The cluster operators whose Upgradeable counts towards ControlPlaneUpgradeable.
control_plane_operators: [network, dns, ingress, storage, image-registry, node-tuning, csi-snapshot-controller,
  cloud-credential, kube-storage-version-migrator]

# The first entry that fits a condition decides.
#
#   kinds     whom it is for; default: any
#   types     names, or *Suffix
#   reasons   only with one of these; default: any
#   healthy   "True" or "False"; never, if the reason alone is bad; leave out for no sign of health
#   early     until what age an unhealthy value is normal
#   optional  Unknown means that the feature is not in use
#   stage     causes have lower stages than their effects; default: 50
#   set_by    the images to suspect when no condition of a lower stage fails as well: the one whose code
#             fails, or the one that the condition judges, which need not be the one that writes it
#   copies    the HostedCluster condition that this one is derived from
conditions:
  - kinds: &cluster [HostedCluster, HostedControlPlane]
    types: [ValidConfiguration, SupportedHostedCluster]
    healthy: "True"
    stage: 10
    set_by: &operator [hypershift-operator, hypershift-rhel9-operator, hypershift-rhel8-operator, hypershift]
  # A pause, a missing secret, a bucket that refuses the OIDC documents or an expired CA bundle is no image's doing.
  - {kinds: *cluster, types: [ReconciliationActive, PlatformCredentialsFound, ValidOIDCConfiguration, ValidProxyConfiguration], healthy: "True", stage: 10}
  - {kinds: *cluster, types: [ValidReleaseImage], reasons: [SecretNotFound], healthy: "True", stage: 10}
  # The operator writes this one, but what it judges is the release image.
  - {kinds: *cluster, types: [ValidReleaseImage], healthy: "True", stage: 10, set_by: [ocp-release]}
  - {kinds: *cluster, types: [ReconciliationSucceeded], healthy: "True", early: 1m, stage: 15, set_by: *operator}
  - kinds: *cluster
    types: [ValidHostedControlPlaneConfiguration]
    healthy: "True"
    stage: 20
    set_by: &control-plane [control-plane-operator, hypershift-control-plane, hypershift-control-plane-operator]
  # This one depends on the identity provider's own server and secrets.
  - {kinds: *cluster, types: [ValidIDPConfiguration], healthy: "True", stage: 20}
  # The control plane operator deploys the components, and the release image supplies them.
  - kinds: *cluster
    types: [ValidReleaseInfo]
    healthy: "True"
    stage: 20
    set_by: &components [control-plane-operator, hypershift-control-plane, hypershift-control-plane-operator, ocp-release]
  # Load balancers and endpoints fail for want of quota more often than for an image.
  - {kinds: *cluster, types: [InfrastructureReady], healthy: "True", early: 3m, stage: 25}
  - {kinds: *cluster, types: [AWSEndpointAvailable, AWSEndpointServiceAvailable], healthy: "True", early: 10m, stage: 25, optional: true}
  - {kinds: *cluster, types: [EtcdAvailable], healthy: "True", early: 5m, stage: 30, set_by: *components}
  - {kinds: *cluster, types: [EtcdRecoveryActive], healthy: "False", stage: 30, optional: true}
  - {kinds: *cluster, types: [KubeAPIServerAvailable], healthy: "True", early: 6m, stage: 35, set_by: *components}
  - {kinds: *cluster, types: [Degraded], healthy: "False", early: 10m, stage: 40, set_by: *components}
  - {kinds: *cluster, types: [ExternalDNSReachable, ValidAWSKMSConfig, ValidAzureKMSConfig], healthy: "True", early: 10m, stage: 45, optional: true}
  - {kinds: *cluster, types: [ValidAWSIdentityProvider, AWSDefaultSecurityGroupCreated], healthy: "True", early: 10m, stage: 45}
  - {kinds: *cluster, types: [IgnitionEndpointAvailable], healthy: "True", early: 10m, stage: 45, set_by: *control-plane}
  # Available only repeats the first step that failed.
  - {kinds: *cluster, types: [Available], healthy: "True", early: 10m, stage: 50}
  - {kinds: *cluster, types: [Progressing], reasons: [Blocked], healthy: never, stage: 50}
  - {kinds: *cluster, types: [ConfigOperatorReconciliationSucceeded], healthy: "True", early: 10m, stage: 55, set_by: *control-plane}
  - {kinds: *cluster, types: [ClusterVersionReleaseAccepted], healthy: "True", stage: 55, set_by: [ocp-release]}
  - {kinds: *cluster, types: [DataPlaneConnectionAvailable, ControlPlaneConnectionAvailable], healthy: "True", early: 20m, stage: 72, optional: true}
  - {kinds: *cluster, types: [ClusterVersionAvailable, ClusterVersionSucceeding], healthy: "True", early: 20m, stage: 75, set_by: [ocp-release]}
  - {kinds: *cluster, types: [ClusterVersionFailing], healthy: "False", early: 20m, stage: 75, set_by: [ocp-release]}
  - {kinds: *cluster, types: [Progressing], healthy: "False", early: 3m, stage: 80}
  - {kinds: *cluster, types: [ClusterVersionProgressing, "*Progressing"], healthy: "False", early: 20m, stage: 80}
  - {kinds: *cluster, types: ["*Available"], healthy: "True", early: 20m, stage: 80}
  - {kinds: *cluster, types: ["*Degraded"], healthy: "False", early: 20m, stage: 80}

  - kinds: [NodePool]
    types: [ValidMachineConfig, ValidTuningConfig, ValidMachineTemplate, UpdateManagementEnabled]
    healthy: "True"
    stage: 60
    set_by: *operator
  # These judge the release image: whether it can be read, names a machine image and is close enough in version.
  - {kinds: [NodePool], types: [ValidReleaseImage, ValidPlatformImage, SupportedVersionSkew], healthy: "True", stage: 60, set_by: [ocp-release]}
  - kinds: [NodePool]
    types: [ValidArchPlatform]
    healthy: "True"
    stage: 60
    set_by: [hypershift-operator, hypershift-rhel9-operator, hypershift-rhel8-operator, hypershift, ocp-release]
  - {kinds: [NodePool], types: [ReconciliationActive, ValidPlatformConfig], healthy: "True", stage: 60}
  - {kinds: [NodePool], types: [ClusterNetworkCIDRConflict, AWSResourceTagConflict], healthy: "False", stage: 60}
  - {kinds: [NodePool], types: [ValidGeneratedPayload], healthy: "True", early: 10m, stage: 62, set_by: *components}
  - {kinds: [NodePool], types: [AWSSecurityGroupAvailable], healthy: "True", early: 10m, stage: 62}
  # Machines depend on the cloud's capacity and network as much as on any image.
  - {kinds: [NodePool], types: [AllMachinesReady], healthy: "True", early: 15m, stage: 64}
  - {kinds: [NodePool], types: [ReachedIgnitionEndpoint], healthy: "True", early: 15m, stage: 66}
  - {kinds: [NodePool], types: [AllNodesHealthy], healthy: "True", early: 20m, stage: 68}
  - {kinds: [NodePool], types: [Ready], healthy: "True", early: 20m, stage: 70}
  - {kinds: [NodePool], types: [UpdatingVersion, UpdatingConfig, UpdatingPlatformMachineTemplate], healthy: "False", early: 20m, stage: 80}

  # HyperFleet relays a HostedCluster's statuses without their reasons: symptoms, with no owner.
  - {kinds: [HyperFleetCluster], types: [Applied], healthy: "True", early: 3m, stage: 5}
  - {kinds: [HyperFleetCluster], types: [Health], healthy: "True", early: 15m, stage: 85, copies: Degraded}
  - {kinds: [HyperFleetCluster], types: [Degraded], healthy: "False", early: 15m, stage: 85, optional: true}
  - {kinds: [HyperFleetCluster], types: [Available, "*Successful"], healthy: "True", early: 15m, stage: 86}
  - {kinds: [HyperFleetCluster], types: [Ready], healthy: "True", early: 15m, stage: 87}

  - {kinds: [ClusterOperator, ClusterVersion], types: [Degraded, Failing], healthy: "False", early: 30m, stage: 40}
  - {kinds: [ClusterOperator, ClusterVersion], types: [Available], healthy: "True", early: 30m}
  - {kinds: [ClusterOperator, ClusterVersion], types: [Progressing], healthy: "False", early: 30m, stage: 80}
  # Operators add conditions of their own that are False on any CI cluster.
  - {kinds: [ClusterOperator], types: ["*"]}
  - {kinds: [Deployment], types: [Progressing], healthy: "True", stage: 40}
  - {types: [Ready, ContainersReady, PodReadyToStartContainers], reasons: [PodCompleted]}

  - types: [Progressing, Upgradeable, ClusterVersionUpgradeable, ControlPlaneUpgradeable, ClusterVersionRetrievedUpdates,
      EtcdBackupSucceeded, AutoscalingEnabled, AutorepairEnabled, Updated, Updating]
  - {types: [Degraded, Failing, "*Degraded", "*Failing", "*Failed", "*Failure", "*Error", "*Pressure", "*Unavailable"], healthy: "False", early: 2m, stage: 40, optional: true}
  - {types: [PodScheduled, Initialized], healthy: "True", early: 2m, stage: 40}
  - types: [Available, Ready, Health, Healthy, Applied, Established, Synced, Reconciled,
      "*Available", "*Ready", "*Healthy", "*Succeeded", "*Successful"]
    healthy: "True"
    early: 2m
