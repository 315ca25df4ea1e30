apiVersion: v2
name: ci-analyser
description: Triages failed Prow jobs every hour, and proposes reverts of the changes that broke them
version: 0.2.0
