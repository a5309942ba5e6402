"""Installs the chart into a real API server."""

from cluster import Cluster
from fleet_support import FleetTest


class ChartTest(FleetTest):
    def test_each_world_gets_a_restricted_pod_a_service_and_a_volume_that_outlives_it(
        self,
    ) -> None:
        cluster = Cluster(self)
        demo = {"setup": "demo:build"}
        survival = {
            "packs": {"configMap": {"name": "packs"}},
            "secretName": "tokens",
            "rcon": True,
            "storage": {"size": "3Gi"},
            "litestream": {"url": "s3://bucket/worlds", "secretName": "store"},
        }
        cluster.install_chart({"worlds": {"demo": demo, "survival": survival}})
        self.assertNotIn("initContainers", cluster.wait_for_pod("fleet-demo-0"))
        pod = cluster.wait_for_pod("fleet-survival-0")
        self.assertIn("--watch", pod["containers"][0]["args"])
        self.assertEqual(
            pod["containers"][0]["envFrom"], [{"secretRef": {"name": "tokens"}}]
        )
        self.assertEqual(
            len(cluster.list_objects("services")["fleet-survival"]["spec"]["ports"]), 2
        )

        cluster.install_chart({"worlds": {"demo": demo}})
        self.assertEqual(list(cluster.list_objects("statefulsets")), ["fleet-demo"])
        sizes = {
            name: claim["spec"]["resources"]["requests"]["storage"]
            for name, claim in cluster.list_objects("persistentvolumeclaims").items()
        }
        self.assertEqual(
            sizes, {"world-fleet-demo-0": "10Gi", "world-fleet-survival-0": "3Gi"}
        )

        for worlds, message in (
            ({}, "worlds is empty"),
            ({"My_World": {}}, "cannot name"),
        ):
            with self.assertRaisesRegex(RuntimeError, message):
                cluster.install_chart({"worlds": worlds})
