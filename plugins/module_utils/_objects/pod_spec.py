# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a pod's spec names other objects."""

from __future__ import annotations

from .kinds import CONFIG_MAP, DEVICE_CLAIM, DEVICE_CLAIM_TEMPLATE, SECRET, SERVICE, SERVICE_ACCOUNT, VOLUME_CLAIM
from .references import Paths, joined, under

CONTAINER: Paths = {
    SECRET: ["env.valueFrom.secretKeyRef", "envFrom.secretRef"],
    CONFIG_MAP: ["env.valueFrom.configMapKeyRef", "envFrom.configMapRef"],
}
CLONE_SOURCE: Paths = {VOLUME_CLAIM: ["dataSource", "dataSourceRef"]}
_DRIVERS = ("cephfs", "cinder", "flexVolume", "iscsi", "rbd", "scaleIO", "storageos")
_VOLUME: Paths = {
    SECRET: [
        "secret.secretName",
        "projected.sources.secret",
        "csi.nodePublishSecretRef",
        "azureFile.secretName",
        *(f"{driver}.secretRef" for driver in _DRIVERS),
    ],
    CONFIG_MAP: ["configMap", "projected.sources.configMap"],
    VOLUME_CLAIM: ["persistentVolumeClaim.claimName"],
    SERVICE: ["glusterfs.endpoints"],
}

POD_SPEC = joined(
    *(under(key, CONTAINER) for key in ("containers", "initContainers", "ephemeralContainers")),
    under("volumes", _VOLUME),
    under("volumes.ephemeral.volumeClaimTemplate.spec", CLONE_SOURCE),
    {
        SECRET: ["imagePullSecrets"],
        SERVICE: ["subdomain"],
        SERVICE_ACCOUNT: ["serviceAccountName"],
        # Before Kubernetes 1.31 these two sat under `source`.
        DEVICE_CLAIM: ["resourceClaims.resourceClaimName", "resourceClaims.source.resourceClaimName"],
        DEVICE_CLAIM_TEMPLATE: [
            "resourceClaims.resourceClaimTemplateName",
            "resourceClaims.source.resourceClaimTemplateName",
        ],
    },
)
