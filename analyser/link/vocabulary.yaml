# Folders that arrange a chart, and are not its name.
scaffolding: [base, bases, charts, ci, components, config, configs, crds, deploy, dev, development, env,
  environments, envs, files, helm, int, integration, k8s, kubernetes, manifests, overlays, patches, prod,
  production, resources, stage, staging, templates, test, values, app, apps, argocd]

# Words that logs use whatever has failed. None of them names a component or an identifier.
ordinary: [admin, agent, api, application, applications, auth, aws, azure, backend, bootstrap, build, cache,
  client, cli, cloud, cluster, clusters, common, container, controller, core, database, default, deployment,
  dns, e2e, frontend, gateway, gcp, global, host, image, images, infra, job, jobs, main, manager, namespace,
  network, node, nodes, openshift, operator, operators, platform, pod, policy, proxy, region, registry,
  release, resource, runner, script, scripts, secret, secrets, server, service, services, shared, status, storage,
  system, terraform, tests, tools, web, webhook, worker,
  kube-system, control-plane, read-only, back-off,
  apiversion, clusterrole, clusterrolebinding, configmap, crashloopbackoff, creationtimestamp, customresourcedefinition,
  daemonset, errimagepull, imagepullbackoff, lasttransitiontime, loadbalancer, oomkilled,
  persistentvolumeclaim, replicaset, rolebinding, serviceaccount, statefulset, statuscode, testcase,
  assertionerror, attributeerror, calledprocesserror, clienterror, keyerror, runtimeerror, timeouterror, typeerror, valueerror]

# Words that, next to a name, show it to be something that runs.
workloads: [app, application, component, container, cronjob, daemonset, deploy, deployment, helmrelease,
  job, lookup, pod, release, replicaset, rollout, service, statefulset, svc]

# Keys that any workload has, and so name none.
schema: [affinity, annotations, args, command, containers, data, digest, enabled, image, images, init-containers,
  items, kind, labels, limits, metadata, name, new-name, new-tag, parameters, port, ports, replicas, repository,
  requests, selector, source, sources, spec, strategy, tag, target, template, timeout, type, value, values-object,
  version, volumes,
  image-pull-policy, image-pull-secrets, liveness-probe, node-selector, priority-class-name, readiness-probe,
  security-context, service-account-name, startup-probe, topology-spread-constraints, volume-mounts]

# Words that say nothing in a phrase, without a plural's s.
filler: [a, an, the, to, of, in, on, for, from, with, and, or, not, "no", is, be, by, at, as, it, go, pkg,
  test, error, fail, failed, statu, should, after,
  github, com, io, org, openshift, yaml, suite, serial, parallel, conformance]
