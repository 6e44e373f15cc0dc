package prompts

import (
	"strings"
	"testing"
)

func queries(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == '|' || r == '\n' })
}

func TestQueriesOnTheTopicAreAnswered(t *testing.T) {
	for _, query := range queries(onTopic) {
		if len(Search(query, 1)) == 0 {
			t.Errorf("%q finds nothing", query)
		}
	}
}

func TestQueriesOffTheTopicAreNot(t *testing.T) {
	for _, query := range queries(offTopic) {
		if found := Search(query, 1); len(found) > 0 {
			t.Errorf("%q finds %q", query, found[0].Heading)
		}
	}
}

// A notice offers headings to search by.
func TestEachHeadingFindsItsSection(t *testing.T) {
	for _, section := range guideIndex().sections {
		if found := Search(section.Heading, 1); len(found) == 0 || found[0] != section {
			t.Errorf("%q finds %.60q", section.Heading, found)
		}
	}
}

const onTopic = `
create time-series table|how do I create a time series table with tags|retention|set retention to 30 days
change the retention of an existing table|downsample to hourly averages|time_bucket gapfill interpolate
fill missing values with linear interpolation|latest value per device|last_row vs last|sliding window|session window syntax
time weighted average|difference between consecutive readings|join relational and time-series tables
delete old data from a time-series table|update a tag value|add a column to a time-series table|add tag|upsert|continuous aggregate
stored procedure|what is a primary tag|supported data types|varchar max length|differences from postgres|reserved keywords|show tables
list databases|backup|point in time recovery|incremental backup|restore from backup|export table to csv|import a large csv file
migrate from influxdb|migrating from MySQL to KWDB|install on ubuntu|docker compose|hardware requirements|default port
generate TLS certificates|connection string format|add a node to the cluster|remove a dead node|number of replicas|rolling upgrade
create a read-only user|grant select|change a user's password|why is my query so slow|explain analyze|full table scan|create index
improve insert throughput|compression|reduce disk usage|out of memory|cache size|connection refused|cannot connect to the database
kill a long running query|where are the logs|node won't start|disk is full|timezone is wrong
ERROR: unsupported conditions in update (SQLSTATE 0A000)|duplicate timestamps not allowed in twa|rows missing after insert
duplicate rows overwritten|I want to find sensors that stopped sending data|best way to detect outliers in voltage
predict tomorrow's load|daily energy consumption from a cumulative meter|enterprise vs open source edition|transactions|TTL
partition interval|cluster health|tags|time-series table|SQL syntax|time bucket by day in local timezone
how to get the average temperature per hour|group by device|moving average|count rows in a table|first and last value|gap filling
select syntax|insert multiple rows|batch insert|drop a database|alter table|primary key|foreign key|create view|json column
timestamp precision nanoseconds|how to check cluster status|replication factor|high availability|failover|slow query log|query timeout
too many connections|password authentication failed|permission denied|relation does not exist|syntax error at or near
how to schedule backups|copy data from another table|load data from TDengine|set up a 3 node cluster|secure mode
what version am I running|storage space|vacuum|interval literal|state window|lifecycle of data|automatically expire old rows|tag index
max number of tags|tuning|monitor cpu|stream processing|date_trunc|event window example|how do I query the last 24 hours
aggregate readings every 15 minutes|update a reading in a ts table|delete a device|truncate table|how to import historical data
backup to another server|verify that my backup works|node is dead what now|scale out|ssl connection error|what ports need to be open
revoke privileges|create role|query plan shows full scan|make time range queries faster|write performance tuning
which data type for decimals|tag vs column|how many devices|time zone conversion|clock skew|server crashed|create stream
materialized view|counter reset|mask a sensitive column|insert into select|on conflict do update|show create table
case sensitive table names
如何创建时序表|时序表怎么设置生命周期|数据保留时间|按小时求平均值|降采样|缺失值怎么填充
查询每个设备的最新数据|滑动窗口怎么写|跨模查询|怎么删除时序数据|修改标签的值
给时序表添加字段|什么是主标签|支持哪些数据类型|和PostgreSQL的区别|流计算|存储过程
怎么备份数据库|误删数据如何恢复|增量备份|导出CSV文件|批量导入数据|从MySQL迁移到KWDB|如何安装部署
硬件要求|默认端口是多少|生成证书|集群如何添加节点|节点下线|副本数量配置|版本升级步骤
创建只读用户|修改密码|给用户授权|查询很慢怎么优化|查看执行计划|创建索引|提高写入性能
数据压缩|内存不足怎么办|磁盘满了|数据库连不上|取消正在执行的查询|日志在哪里|时区不对
节点启动失败|错误码 40001|检测异常数据|预测明天的用电量|企业版和开源版的区别
写入重复数据会覆盖吗|请问时序库和关系库有什么区别|时间窗口聚合|按天统计|分组查询
查询最近一小时的数据|建表语句|删除表|删除数据库|修改表结构|标签索引|时间戳精度|插入多条数据
查看集群状态|高可用|慢日志|查询超时|连接数过多|权限不足|语法错误|定时备份|数据迁移工具
三节点集群部署|查看版本|存储空间占用|数据过期自动删除|性能调优|监控指标|设备离线|用户管理
数据去重|事务支持|时序数据建模最佳实践|数据库启动不了|内存占用高|关联查询|导入数据报错
如何统计每小时的最大值|查询某个时间段的数据|时序表能更新吗|如何删除一个设备|清空表
导入历史数据|验证备份是否可用|节点宕机怎么处理|集群缩容|SSL连接报错|需要开放哪些端口|回收权限
全表扫描怎么避免|写入速度慢|标签和列的区别|时钟不同步|服务崩溃了|怎么给敏感字段脱敏
时间加权平均|数据库架构介绍`

const offTopic = `
kubernetes operator helm chart|kafka connector configuration|grafana dashboard plugin|vector similarity search|graphql api
how to cook rice|what is the weather today|write a poem about the sea|react component state|python list comprehension
best time to visit Paris|train a neural network model|stock price of Apple|reset my email account|git merge conflict
mongodb aggregation pipeline|redis cache eviction policy|create a pivot table in Excel|nginx reverse proxy setup|LDAP single sign-on
geospatial polygon query|machine learning feature store|row level security policy|recursive CTE example
regular expression replace function|java spring boot hibernate mapping|who won the world cup|translate this text into French
book a table at a restaurant|how much does a support contract cost|blockchain smart contract|oracle flashback query
elasticsearch index mapping analyzer|windows 11 blue screen|zzzz|xml parsing functions|send an alert by email or SMS|terraform provider
apache spark dataframe|rust borrow checker|sort an array in javascript|what time is it in Tokyo|convert pdf to word|kerberos keytab
jaeger tracing spans|gpu acceleration|how to lose weight fast|stripe payment webhook|css grid layout|node.js event loop
docker swarm overlay network|window cleaning service|data protection law gdpr|s3 bucket lifecycle policy|trigram fuzzy matching
lateral join unnest|pivot rows to columns crosstab|tell me a joke|PostGIS extension|cluster headache treatment|ansible playbook
photoshop layers|how to tie a tie|linear algebra eigenvalues|oauth refresh token rotation|cassandra compaction strategy|flutter widget
best pizza in town|capital of France|bloom filter implementation|how to write a cover letter|aws lambda cold start
sharding by hash ring in mongodb|can I use ChatGPT
今天天气怎么样|红烧肉的做法|如何学习英语|股票价格查询|写一首关于春天的诗|推荐一部电影
全文检索|向量数据库相似度搜索|机器学习模型训练|如何用Python画图|微信小程序开发|查询快递单号
手机电池不耐用怎么办|北京到上海的火车时间|区块链智能合约|数据分析师的工资|Kafka消息队列积压
地理围栏查询|如何申请发票|大数据行业发展前景|前端页面性能监控埋点方案|单点登录集成
明天会下雨吗|怎么减肥|汽车保养周期|安装打印机驱动|银行卡密码忘了|图数据库|自然语言处理
公司年假政策|翻译成英文|行转列|正则表达式|消息推送|手机备份照片到云盘|附近的餐厅|如何写简历
量子计算原理|安卓应用开发|高考志愿填报|人脸识别算法|感冒吃什么药`
