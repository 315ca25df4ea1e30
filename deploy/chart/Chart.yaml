apiVersion: v2
name: ci-analyser
description: Triages failed Prow jobs every hour, and proposes reverts of the images that broke them
version: 0.1.0
