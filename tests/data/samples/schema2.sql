/*M!999999\- enable the sandbox mode */ 

/*!40101 SET @OLD_CHARACTER_SET_CLIENT=@@CHARACTER_SET_CLIENT */;
/*!40101 SET @OLD_CHARACTER_SET_RESULTS=@@CHARACTER_SET_RESULTS */;
/*!40101 SET @OLD_COLLATION_CONNECTION=@@COLLATION_CONNECTION */;
/*!40101 SET NAMES utf8mb4 */;
/*!40103 SET @OLD_TIME_ZONE=@@TIME_ZONE */;
/*!40103 SET TIME_ZONE='+00:00' */;
/*!40014 SET @OLD_UNIQUE_CHECKS=@@UNIQUE_CHECKS, UNIQUE_CHECKS=0 */;
/*!40014 SET @OLD_FOREIGN_KEY_CHECKS=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=0 */;
/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
/*!40111 SET @OLD_SQL_NOTES=@@SQL_NOTES, SQL_NOTES=0 */;
DROP TABLE IF EXISTS `archive_status`;
/*!50001 DROP VIEW IF EXISTS `archive_status`*/;
SET @saved_cs_client     = @@character_set_client;
SET character_set_client = utf8mb4;
/*!50001 CREATE VIEW `archive_status` AS SELECT
 NULL AS `dataset`,
 NULL AS `owner`,
 NULL AS `path`,
 NULL AS `state`,
 NULL AS `digis`,
 NULL AS `attempts`,
 NULL AS `cause`,
 NULL AS `output`,
 NULL AS `checked_at`,
 NULL AS `position`,
 NULL AS `truncated` */;
SET character_set_client = @saved_cs_client;
DROP TABLE IF EXISTS `archives`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `archives` (
  `dataset_id` bigint(20) NOT NULL,
  `position` int(11) NOT NULL,
  `path` text NOT NULL,
  `output` varchar(255) NOT NULL,
  `size` bigint(20) NOT NULL,
  `excluded` tinyint(1) NOT NULL,
  `flaw` varchar(64) DEFAULT NULL,
  `flawed_attempt` int(11) DEFAULT NULL,
  `kept_attempt` int(11) DEFAULT NULL,
  PRIMARY KEY (`dataset_id`,`position`),
  CONSTRAINT `archives_ibfk_1` FOREIGN KEY (`dataset_id`) REFERENCES `datasets` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `archives` WRITE;
/*!40000 ALTER TABLE `archives` DISABLE KEYS */;
INSERT INTO `archives` VALUES (1,0,'/data/raw/a.tsa','a.rra',5159,0,NULL,NULL,NULL);
INSERT INTO `archives` VALUES (1,1,'/data/raw/b.tsa','b.rra',3000,0,NULL,NULL,NULL);
INSERT INTO `archives` VALUES (1,2,'/data/raw/c.tsa','c.rra',579,1,NULL,NULL,NULL);
INSERT INTO `archives` VALUES (1,3,'/data/raw/d.tsa','d.rra',579,0,NULL,NULL,NULL);
/*!40000 ALTER TABLE `archives` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `attempts`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `attempts` (
  `dataset_id` bigint(20) NOT NULL,
  `position` int(11) NOT NULL,
  `number` int(11) NOT NULL,
  `stage` tinyint(4) NOT NULL,
  `state` varchar(16) NOT NULL,
  `submission` varchar(64) DEFAULT NULL,
  `cluster` varchar(64) DEFAULT NULL,
  `job_id` bigint(20) DEFAULT NULL,
  `task_id` bigint(20) DEFAULT NULL,
  `restart_count` int(11) DEFAULT NULL,
  `node` varchar(64) DEFAULT NULL,
  `backend` varchar(64) DEFAULT NULL,
  `device` varchar(64) DEFAULT NULL,
  `queued_at` datetime(3) DEFAULT NULL,
  `started_at` datetime(3) DEFAULT NULL,
  `finished_at` datetime(3) DEFAULT NULL,
  `input_size` bigint(20) DEFAULT NULL,
  `input_changed_ns` bigint(20) DEFAULT NULL,
  `input_modified_ns` bigint(20) DEFAULT NULL,
  `bytes` bigint(20) DEFAULT NULL,
  `output_bytes` bigint(20) DEFAULT NULL,
  `output_modified_ns` bigint(20) DEFAULT NULL,
  `output_checksum` varchar(64) DEFAULT NULL,
  `timeslices` bigint(20) DEFAULT NULL,
  `digis` bigint(20) DEFAULT NULL,
  `truncated` tinyint(1) DEFAULT NULL,
  `exit_code` int(11) DEFAULT NULL,
  `cause` varchar(64) DEFAULT NULL,
  `message` text DEFAULT NULL,
  `extras` text DEFAULT NULL,
  PRIMARY KEY (`dataset_id`,`position`,`number`),
  CONSTRAINT `attempts_ibfk_1` FOREIGN KEY (`dataset_id`, `position`) REFERENCES `archives` (`dataset_id`, `position`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `attempts` WRITE;
/*!40000 ALTER TABLE `attempts` DISABLE KEYS */;
INSERT INTO `attempts` VALUES (1,0,1,3,'done','20261226-100703-3546f9b7','sandbox',2,0,0,'node1','cpu',NULL,'2026-12-26 10:07:03.341','2026-12-26 10:07:03.928','2026-12-26 10:07:04.234',5159,1798279622206146684,1798193222210414853,5159,5467,NULL,'780e4b1e280ca9d0',2,550,0,0,NULL,NULL,NULL);
INSERT INTO `attempts` VALUES (1,1,1,3,'failed','20261226-100703-3546f9b7','sandbox',2,1,0,'node1','cpu',NULL,'2026-12-26 10:07:03.341','2026-12-26 10:07:03.935','2026-12-26 10:07:04.076',3000,1798279622206146684,1798193222210414853,3000,NULL,NULL,NULL,1,276,1,65,'truncated','/data/raw/b.tsa: cut off in timeslice 1, at byte 3,000',NULL);
/*!40000 ALTER TABLE `attempts` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `datasets`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `datasets` (
  `id` bigint(20) NOT NULL AUTO_INCREMENT,
  `manifest_id` char(32) NOT NULL,
  `owner` varchar(64) NOT NULL,
  `name` varchar(64) NOT NULL,
  `directory` text NOT NULL,
  `workload` varchar(64) NOT NULL,
  `settings` text NOT NULL,
  `checked_at` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`id`),
  UNIQUE KEY `manifest_id` (`manifest_id`),
  UNIQUE KEY `owner` (`owner`,`name`)
) ENGINE=InnoDB AUTO_INCREMENT=2 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `datasets` WRITE;
/*!40000 ALTER TABLE `datasets` DISABLE KEYS */;
INSERT INTO `datasets` VALUES (1,'ace62161bb9044ddc8a5da70f0fcf125','root','sample','/data/digis','unpack','[\"--readout=mcbm2022\", \"--rules=production\", \"--mask={parameters}/mask-3775a700d371bc16.par\", \"--trigger=100,3,0,-30,30\"]','2026-12-26 10:07:06.229');
/*!40000 ALTER TABLE `datasets` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `licenses`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `licenses` (
  `license` varchar(128) NOT NULL,
  `status` enum('CLEAN','DIRTY') NOT NULL DEFAULT 'DIRTY',
  `init_time` datetime(3) DEFAULT NULL,
  PRIMARY KEY (`license`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `licenses` WRITE;
/*!40000 ALTER TABLE `licenses` DISABLE KEYS */;
INSERT INTO `licenses` VALUES ('W0F0','DIRTY',NULL);
INSERT INTO `licenses` VALUES ('W0F1','DIRTY',NULL);
INSERT INTO `licenses` VALUES ('node1:gpu0','DIRTY',NULL);
INSERT INTO `licenses` VALUES ('node1:gpu1','DIRTY',NULL);
/*!40000 ALTER TABLE `licenses` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `schema_migrations`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `schema_migrations` (
  `version` int(11) NOT NULL,
  `applied_at` datetime NOT NULL,
  PRIMARY KEY (`version`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `schema_migrations` WRITE;
/*!40000 ALTER TABLE `schema_migrations` DISABLE KEYS */;
INSERT INTO `schema_migrations` VALUES (1,'2026-12-26 12:05:11');
INSERT INTO `schema_migrations` VALUES (2,'2026-12-26 12:05:11');
/*!40000 ALTER TABLE `schema_migrations` ENABLE KEYS */;
UNLOCK TABLES;
DROP TABLE IF EXISTS `summaries`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!40101 SET character_set_client = utf8mb4 */;
CREATE TABLE `summaries` (
  `dataset_id` bigint(20) NOT NULL,
  `position` int(11) NOT NULL,
  `number` int(11) NOT NULL,
  `summary` mediumtext NOT NULL,
  PRIMARY KEY (`dataset_id`,`position`,`number`),
  CONSTRAINT `summaries_ibfk_1` FOREIGN KEY (`dataset_id`) REFERENCES `datasets` (`id`) ON DELETE CASCADE
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;

LOCK TABLES `summaries` WRITE;
/*!40000 ALTER TABLE `summaries` DISABLE KEYS */;
INSERT INTO `summaries` VALUES (1,0,1,'{\"format_version\": 1, \"program\": \"cbmunpack\", \"version\": \"0.1.0\", \"backend\": \"cpu\", \"simd\": \"avx512\", \"threads\": 4, \"seconds\": {\"total\": 0.153235, \"read\": 0.00014313, \"decode\": 7.7654e-5, \"sort\": 2.6979e-5, \"trigger\": 2.048e-5, \"write\": 0.0281245, \"startup\": 0.0}, \"peak_memory_bytes\": 21639168, \"timeslices\": 2, \"digis\": 550, \"microslices\": 12, \"bytes\": 3024, \"other_words\": 12, \"elink_range\": 0, \"bad_start\": 0, \"bad_size\": 0, \"unconnected\": 0, \"time_negative\": 0, \"time_overflow\": 0, \"adc_cut\": 0, \"masked\": 11, \"duplicates\": 0, \"pulser_digis\": 98, \"skipped_components\": 0, \"triggers\": 44, \"event_digis\": 75, \"truncated\": false, \"archive_bytes\": 5159, \"output_bytes\": 5467, \"output_files\": 1}');
INSERT INTO `summaries` VALUES (1,1,1,'{\"format_version\": 1, \"program\": \"cbmunpack\", \"version\": \"0.1.0\", \"backend\": \"cpu\", \"simd\": \"avx512\", \"threads\": 4, \"seconds\": {\"total\": 0.0532163, \"read\": 0.000116845, \"decode\": 5.251e-5, \"sort\": 2.3959e-5, \"trigger\": 9.025e-6, \"write\": 7.4162e-5, \"startup\": 0.0}, \"peak_memory_bytes\": 21557248, \"error\": \"/data/raw/b.tsa: cut off in timeslice 1, at byte 3,000\", \"remedy\": \"copy the file again, or keep its 1 whole timeslice with --allow-truncated\", \"cause\": \"truncated\", \"exit_code\": 65, \"timeslices\": 1, \"digis\": 276, \"microslices\": 6, \"bytes\": 1512, \"other_words\": 6, \"elink_range\": 0, \"bad_start\": 0, \"bad_size\": 0, \"unconnected\": 0, \"time_negative\": 0, \"time_overflow\": 0, \"adc_cut\": 0, \"masked\": 7, \"duplicates\": 0, \"pulser_digis\": 45, \"skipped_components\": 0, \"triggers\": 19, \"event_digis\": 32, \"truncated\": true, \"archive_bytes\": 3000, \"output_bytes\": 0, \"output_files\": 0}');
/*!40000 ALTER TABLE `summaries` ENABLE KEYS */;
UNLOCK TABLES;
/*!50001 DROP VIEW IF EXISTS `archive_status`*/;
/*!50001 SET @saved_cs_client          = @@character_set_client */;
/*!50001 SET @saved_cs_results         = @@character_set_results */;
/*!50001 SET @saved_col_connection     = @@collation_connection */;
/*!50001 SET character_set_client      = utf8mb4 */;
/*!50001 SET character_set_results     = utf8mb4 */;
/*!50001 SET collation_connection      = utf8mb4_general_ci */;
/*!50001 CREATE ALGORITHM=UNDEFINED */
/*!50013 DEFINER=`cbm`@`localhost` SQL SECURITY DEFINER */
/*!50001 VIEW `archive_status` AS select `d`.`name` AS `dataset`,`d`.`owner` AS `owner`,`a`.`path` AS `path`,convert(case when `a`.`excluded` then 'excluded' when `a`.`flawed_attempt` = `t`.`number` then 'failed' else coalesce(`r`.`state`,`t`.`state`,'pending') end using utf8mb4) AS `state`,`r`.`digis` AS `digis`,coalesce(`t`.`number`,0) AS `attempts`,case when `a`.`flawed_attempt` = `t`.`number` then `a`.`flaw` when `r`.`number` is null then `t`.`cause` end AS `cause`,concat(`d`.`directory`,'/',`a`.`output`) AS `output`,`d`.`checked_at` AS `checked_at`,`a`.`position` AS `position`,coalesce(`r`.`truncated`,0) AS `truncated` from (((`datasets` `d` join `archives` `a` on(`a`.`dataset_id` = `d`.`id`)) left join `attempts` `t` on(`t`.`dataset_id` = `a`.`dataset_id` and `t`.`position` = `a`.`position` and `t`.`number` = (select max(`attempts`.`number`) from `attempts` where `attempts`.`dataset_id` = `a`.`dataset_id` and `attempts`.`position` = `a`.`position`))) left join `attempts` `r` on(`r`.`dataset_id` = `a`.`dataset_id` and `r`.`position` = `a`.`position` and `r`.`number` = case when `a`.`excluded` <> 0 or `a`.`flawed_attempt` = `t`.`number` then NULL when `t`.`state` = 'done' then `t`.`number` when `t`.`state` in ('failed','cancelled') then `a`.`kept_attempt` end)) */;
/*!50001 SET character_set_client      = @saved_cs_client */;
/*!50001 SET character_set_results     = @saved_cs_results */;
/*!50001 SET collation_connection      = @saved_col_connection */;
/*!40103 SET TIME_ZONE=@OLD_TIME_ZONE */;

/*!40101 SET SQL_MODE=@OLD_SQL_MODE */;
/*!40014 SET FOREIGN_KEY_CHECKS=@OLD_FOREIGN_KEY_CHECKS */;
/*!40014 SET UNIQUE_CHECKS=@OLD_UNIQUE_CHECKS */;
/*!40101 SET CHARACTER_SET_CLIENT=@OLD_CHARACTER_SET_CLIENT */;
/*!40101 SET CHARACTER_SET_RESULTS=@OLD_CHARACTER_SET_RESULTS */;
/*!40101 SET COLLATION_CONNECTION=@OLD_COLLATION_CONNECTION */;
/*!40111 SET SQL_NOTES=@OLD_SQL_NOTES */;

