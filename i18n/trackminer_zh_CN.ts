<?xml version='1.0' encoding='utf-8'?>
<TS version="2.1" language="zh_CN">
 <!-- Machine-translated. No native speaker has reviewed it. -->
 <context>
  <name>TrackMiner</name>
  <message>
   <source>  Detected export format: {layout}.</source>
   <translation>  检测到的导出格式：{layout}。</translation>
  </message>
  <message>
   <source>  No column identifies the objects, so each file's name is an object id. To change that, set {field} or {source}.</source>
   <translation>  没有列可以标识对象，因此以每个文件的名称作为对象 ID。如需更改，请设置 {field} 或 {source}。</translation>
  </message>
  <message>
   <source>'auto' continues a stay across outliers, position drift, swinging at anchor and gaps in the record. 'first fix' is the rule of Li et al. (2014): a stay ends at the first fix that is farther than the stay radius from where the stay began.</source>
   <translation>“auto”在遇到异常点、定位漂移、锚泊回转和数据缺口时不中断停留。“first fix”是 Li 等（2014）的规则：一旦有轨迹点与停留起点的距离超过停留半径，停留即结束。</translation>
  </message>
  <message>
   <source>'auto' finds the places of each object and measures the time spent there. 'k-means' counts fixes in regions that all objects share (Hu et al. 2017).</source>
   <translation>“auto”查找每个对象的地点并计算在该处度过的时间。“k-means”统计所有对象共用的各区域内的轨迹点数（Hu 等，2017）。</translation>
  </message>
  <message>
   <source>'auto' uses the id column, or the file's name if there is none. The other options ignore the columns: each file is an object, each directory is one, or all files belong to one object.</source>
   <translation>“auto”使用 ID 列；没有 ID 列时使用文件名。其他选项忽略各列：每个文件为一个对象、每个目录为一个对象，或所有文件属于同一个对象。</translation>
  </message>
  <message>
   <source>'auto' warns of an event whose probability is at least {threshold:.0%}. 'straight' warns if the event would occur at constant speed and course. A repeated warning counts once.</source>
   <translation>'auto' 对概率不低于 {threshold:.0%} 的事件发出预警。'straight' 在按恒定速度和航向会发生该事件时发出预警。重复的预警只计一次。</translation>
  </message>
  <message>
   <source>'exact' measures the time that two objects spend within the maximum distance. 'five instants' is the rule of Xie et al. (2018), which tests their mean distance at five times in each overlap of two visits.</source>
   <translation>“exact”度量两个对象处于最大距离以内的时间。“five instants”是 Xie 等（2018）的规则，检验两者在每段到访重叠时段内五个时刻的平均距离。</translation>
  </message>
  <message>
   <source>'maximal' omits a pattern that is part of a longer frequent pattern. 'closed' omits it only if the longer pattern is equally frequent. 'all' lists every frequent pattern.</source>
   <translation>“maximal”省略属于更长频繁模式的模式。“closed”仅在更长模式同样频繁时才省略。“all”列出所有频繁模式。</translation>
  </message>
  <message>
   <source>'one date' starts the test period at the same date for all objects. 'each object' applies the training fraction to each object's data separately. 'auto' uses 'one date', unless that would leave half of the objects or more untested. No prediction ever uses data from after its prediction time.</source>
   <translation>“one date”让所有对象的测试期从同一日期开始。“each object”对每个对象的数据分别应用训练数据比例。“auto”使用“one date”，除非这会使一半或更多的对象得不到测试。任何预测都不会使用其预测时刻之后的数据。</translation>
  </message>
  <message>
   <source>'regular' interpolates fixes at a fixed interval, 'smooth' reduces position noise, and 'simplify' removes redundant fixes.</source>
   <translation>“regular”按固定间隔插值生成轨迹点，“smooth”降低位置噪声，“simplify”删除冗余轨迹点。</translation>
  </message>
  <message>
   <source>'sthd' (spatio-temporal Hausdorff distance, in metres) compares trips in successive time windows, so it distinguishes speeds and directions. 'hausdorff' (in metres) compares only the positions of the fixes, in any order. 'mfhd' (multi-factor Hausdorff distance, no unit) compares position, speed and heading, each divided by its spread in the data.

The search is exact, except when more than 1,200 trips are compared by 'path', where it is approximate. The geometry of each output row is the similar trip that was found.</source>
   <translation>“sthd”（时空 Hausdorff 距离，单位为米）在连续的时间窗口内比较行程，因此能区分速度和方向。“hausdorff”（单位为米）仅比较轨迹点的位置，不考虑顺序。“mfhd”（多因素 Hausdorff 距离，无单位）比较位置、速度和航向，各项均除以其在数据中的离散程度。

搜索是精确的，但按“通道”比较超过 1,200 个行程时为近似搜索。每个输出行的几何图形是找到的相似行程。</translation>
  </message>
  <message>
   <source>'sthd' compares positions over time. 'hausdorff' compares only positions. 'mfhd' compares positions, speeds and headings.</source>
   <translation>“sthd”比较随时间变化的位置。“hausdorff”仅比较位置。“mfhd”比较位置、速度和航向。</translation>
  </message>
  <message>
   <source>'stretches' finds route sections that trips have in common. 'ps-tree' counts whole trips that pass through identical cells (Lai et al. 2013).</source>
   <translation>“stretches”查找多个行程共有的路段。“ps-tree”统计所经单元完全相同的完整行程（Lai 等，2013）。</translation>
  </message>
  <message>
   <source>'{label}' ({name})</source>
   <translation>“{label}”（{name}）</translation>
  </message>
  <message>
   <source>'{layer}' cannot be read as visits, because its place field or entry time field is missing or not selected. Run 'Detect stays' or 'Zone visits' first, and choose that output here. To use your own table, set {parameter} and {other_parameter}.</source>
   <translation>无法将“{layer}”作为到访表读取，因为其地点字段或进入时间字段缺失或未选择。请先运行“检测停留”或“区域到访”，并在此选择其输出。若使用自己的表，请设置 {parameter} 和 {other_parameter}。</translation>
  </message>
  <message>
   <source>'{name}' is skipped, because it is an earlier output of this tool.</source>
   <translation>已跳过“{name}”，因为它是本工具先前的输出。</translation>
  </message>
  <message>
   <source>0 is straight on, and 180 or -180 is a reversal. Left turns are positive.</source>
   <translation>0 表示直行，180 或 -180 表示掉头。左转为正。</translation>
  </message>
  <message>
   <source>0 is the same course, and 180 is head-on. A dash means that one is stationary.</source>
   <translation>0 表示同向，180 表示对遇。短横线表示其中一方静止。</translation>
  </message>
  <message>
   <source>0.1% to 5% of rows skipped</source>
   <translation>跳过的行占 0.1% 至 5%</translation>
  </message>
  <message>
   <source>1 to 6 h</source>
   <translation>1 至 6 小时</translation>
  </message>
  <message>
   <source>1. Import and check the data</source>
   <translation>1. 导入并检查数据</translation>
  </message>
  <message>
   <source>15 to 60 min</source>
   <translation>15 至 60 分钟</translation>
  </message>
  <message>
   <source>2. Where do objects stop?</source>
   <translation>2. 对象在哪里停留？</translation>
  </message>
  <message>
   <source>3. Where do they travel?</source>
   <translation>3. 对象在哪里移动？</translation>
  </message>
  <message>
   <source>4. What do they usually do?</source>
   <translation>4. 对象通常做什么？</translation>
  </message>
  <message>
   <source>5. Who meets whom?</source>
   <translation>5. 谁与谁相遇？</translation>
  </message>
  <message>
   <source>6. What is unusual?</source>
   <translation>6. 什么是异常的？</translation>
  </message>
  <message>
   <source>7. What happens next?</source>
   <translation>7. 接下来会发生什么？</translation>
  </message>
  <message>
   <source>8. How accurate are the predictions?</source>
   <translation>8. 预测有多准确？</translation>
  </message>
  <message>
   <source>90th percentile</source>
   <translation>第 90 百分位数</translation>
  </message>
  <message>
   <source>95% confidence interval</source>
   <translation>95% 置信区间</translation>
  </message>
  <message>
   <source>A GeoTIFF with the probability that an object is in each pixel. Band 1 is the mean of all objects, and each further band is one object. If you add the file to a map yourself, choose the render type 'Singleband pseudocolor' and a band. The method 'convex polygon' has no distribution.</source>
   <translation>GeoTIFF 文件，像元值为对象位于该像元的概率。第 1 波段是所有对象的平均值，其后每个波段对应一个对象。若自行将该文件添加到地图，请选择渲染类型“单波段伪彩色”并选择一个波段。“convex polygon”方法没有此输出。</translation>
  </message>
  <message>
   <source>A call consists of stays at berths and in anchorages. Passing through a polygon without stopping is not a call. A shift between berths belongs to the same call, and a gap in reception does not split it. The field 'complete' is false if the start or end of the record, or a gap, hides the arrival or the departure.

With a port area, a call lasts from entering that area to leaving it, and includes a preceding wait outside it. Without one, it lasts from its first stay to its last, and only a short, direct move continues it.

All polygons are optional. Without berths, each detected place is a berth. Without anchorages, a ship is waiting where it swings at anchor. For vehicles, use the loading bays as berths, and the site as the port area: any other stay on the site before the first bay is then a wait.</source>
   <translation>一次挂靠由在泊位和锚地的停留组成。不停留地穿过多边形不算一次挂靠。移泊属于同一次挂靠，信号缺口不会将其拆分。如果记录的起止或数据缺口掩盖了到达或离开，字段 'complete' 为假。

设置港区后，一次挂靠从进入港区开始到离开港区结束，并包含此前在港区外的等待。未设置港区时，挂靠从第一次停留开始到最后一次停留结束，只有短距离的直接移动才会延续它。

所有多边形均为可选。未设置泊位时，每个检测到的地点都是一个泊位。未设置锚地时，船舶在锚泊偏荡处视为等待。对于车辆，可将装卸位用作泊位，将场站用作港区：到达第一个装卸位之前在场站内的其他停留即为等待。</translation>
  </message>
  <message>
   <source>A convex polygon has no utilization distribution. Choose another METHOD, or skip the output DISTRIBUTION.</source>
   <translation>凸多边形没有利用分布。请选择其他 METHOD，或跳过输出 DISTRIBUTION。</translation>
  </message>
  <message>
   <source>A convex polygon has no utilization distribution. Choose another `method`.</source>
   <translation>凸多边形没有利用分布。请选择其他 `method`。</translation>
  </message>
  <message>
   <source>A copy of the input points that belong to a trip, with the added field trip_id.</source>
   <translation>属于某个行程的输入点的副本，并添加字段 trip_id。</translation>
  </message>
  <message>
   <source>A daily routine requires several days of data, and a weekly routine several weeks.</source>
   <translation>每日的日常规律需要数天的数据，每周的规律则需要数周的数据。</translation>
  </message>
  <message>
   <source>A daily routine requires several fixes a day.</source>
   <translation>识别日常规律需要每天有多个轨迹点。</translation>
  </message>
  <message>
   <source>A dash means that there is too little data to compute the value.</source>
   <translation>短横线表示数据太少，无法计算该值。</translation>
  </message>
  <message>
   <source>A directory whose files are all imported, including those in its subdirectories. A file that has no tracks is skipped with a warning.</source>
   <translation>导入该目录及其子目录中的全部文件。不含轨迹的文件会被跳过，并给出警告。</translation>
  </message>
  <message>
   <source>A field such as the season or the year. Each object gets separate ranges for each of its values, including NULL. If not set, each object has one range for each level.</source>
   <translation>例如季节或年份字段。每个对象按该字段的每个值（包括 NULL）分别估计活动范围。若未设置，每个对象在每个水平上只有一个活动范围。</translation>
  </message>
  <message>
   <source>A field that groups an object's visits into sequences, such as a trip id. If not set, the visits of each day form one sequence.</source>
   <translation>用于将对象的到访分组为序列的字段，如行程 ID。若未设置，则每天的到访构成一个序列。</translation>
  </message>
  <message>
   <source>A field with the route to which the object is assigned at each fix, such as a bus line. Its position is then compared only with the other trips on that route. If not set, or where the field is empty, it is compared with all routes.</source>
   <translation>记录对象在每个轨迹点所属线路（如公交线路）的字段。设置后，其位置只与该线路上的其他行程比较。未设置或字段为空时，与所有路线比较。</translation>
  </message>
  <message>
   <source>A field with the true class of each trip. It is used only to compute the purity of the clusters, and does not affect the clustering. If not set, purity is not computed.</source>
   <translation>包含每个行程真实类别的字段。仅用于计算簇的纯度，不影响聚类。若未设置，则不计算纯度。</translation>
  </message>
  <message>
   <source>A field with the type of each object, such as the vessel type. Each type gets its own hexagons. If not set, all objects are counted together.</source>
   <translation>包含各对象类型的字段，例如船舶类型。每种类型有各自的六边形。如未设置，所有对象合并统计。</translation>
  </message>
  <message>
   <source>A field with the type of each object, such as the vessel type. If a type has at least 20 trips in the training data, its objects are compared only with that type. If not set, objects are compared with all training data.</source>
   <translation>包含每个对象类型（如船舶类型）的字段。若某类型在训练数据中至少有 20 个行程，则该类型的对象仅与同类型比较。若未设置，则对象与全部训练数据比较。</translation>
  </message>
  <message>
   <source>A field with the type of each object, such as the vessel type. It is copied to the field 'kind', and the report gives figures for each type.</source>
   <translation>包含各对象类型的字段，例如船舶类型。它会被复制到字段 'kind'，报告按类型给出统计。</translation>
  </message>
  <message>
   <source>A flow between two places is listed only if it has at least this many moves. If not set, all flows are listed.</source>
   <translation>仅列出移动次数不少于此值的地点间流向。若未设置，则列出所有流向。</translation>
  </message>
  <message>
   <source>A higher score means a rarer event. At a score of 3, about 0.1% of normal trips have an event of that type at least this extreme. A broken rule scores above 3.</source>
   <translation>评分越高，事件越罕见。评分为 3 表示约 0.1% 的正常行程会出现至少如此极端的同类事件。违反规则的评分高于 3。</translation>
  </message>
  <message>
   <source>A layer or table with one row for each visit of an object to a place, such as the output of 'Detect stays' or 'Zone visits'.</source>
   <translation>每行表示某对象对某地点一次到访的图层或表，例如“检测停留”或“区域到访”的输出。</translation>
  </message>
  <message>
   <source>A line layer in any CRS. If not set, no gate crossings are listed.</source>
   <translation>任意坐标参照系的线图层。如未设置，则不列出断面穿越。</translation>
  </message>
  <message>
   <source>A line layer with the gates at which crossings are counted. It may have any CRS, and a line may have any number of vertices.</source>
   <translation>包含要统计穿越的断面的线图层。可使用任意坐标参照系，每条线可有任意数量的顶点。</translation>
  </message>
  <message>
   <source>A longer time between two fixes, in minutes, belongs to no state. If not set, a gap has a state if the object evidently stayed where it was or travelled on.</source>
   <translation>两个轨迹点之间的时间超过此值（分钟）时，该段时间不属于任何状态。若未设置，则对象明显停留在原地或继续行进的数据缺口具有状态。</translation>
  </message>
  <message>
   <source>A model file (.tmm) that this tool saved in an earlier run. Its settings replace those in this dialog, and it supplies the fields, units and time zone that you leave unset. Training data is then optional, and is added to the model if you choose any. If not set, a new model is trained.</source>
   <translation>此工具在先前运行中保存的模型文件（.tmm）。其设置将取代此对话框中的设置，并提供您未设置的字段、单位和时区。此时训练数据为可选项，若选择则会加入模型。若未设置，则训练新模型。</translation>
  </message>
  <message>
   <source>A model keeps at most {limit:,} {limit:fix|fixes}, so the oldest fixes are not used for training.</source>
   <translation>模型最多保留 {limit:,} 个轨迹点，因此最早的轨迹点不用于训练。</translation>
  </message>
  <message>
   <source>A move is a pair of consecutive visits by one object to two different places. A flow consists of all moves with the same origin and destination. Its probability is the fraction of all moves from the origin that go to that destination. Its travel time is the median time from leaving the origin to arriving at the destination.</source>
   <translation>一次移动是指同一对象对两个不同地点的相邻两次到访。起点和终点相同的所有移动构成一个流向。其概率是从该起点出发的所有移动中前往该终点的比例。其行程时间是从离开起点到抵达终点所用时间的中位数。</translation>
  </message>
  <message>
   <source>A moving object that has no fix for longer than this, in minutes, can raise an alert for a gap. If not set, it is the longest time that is usual for each object.</source>
   <translation>移动对象超过此时长（分钟）没有轨迹点时，可能触发数据缺口告警。若未设置，则取各对象通常的最长间隔。</translation>
  </message>
  <message>
   <source>A new trip starts wherever the value of this field changes, such as a taxi's occupancy or a ship's navigational status. The field is copied to the trips. If not set, field values do not split trips.</source>
   <translation>此字段的值（如出租车的载客状态或船舶的航行状态）每次变化时都开始一个新行程。该字段会复制到行程中。若未设置，则不按字段值切分行程。</translation>
  </message>
  <message>
   <source>A pair is recorded for a day only if its time together exceeds this duration, in minutes. For the method 'exact', it applies to the day's total. For 'five instants', it applies to each overlap of two visits.</source>
   <translation>仅当对象对的共现时长超过此时长（分钟）时，才在当天记录该对象对。对于方法“exact”，它适用于当天的总时长；对于“five instants”，它适用于两次到访的每段重叠。</translation>
  </message>
  <message>
   <source>A pair is recorded for a day only if its total time together on that day exceeds this duration, in minutes.</source>
   <translation>只有对象对当天的共现总时长超过此时长（分钟），才记录该天。</translation>
  </message>
  <message>
   <source>A pattern is listed only if at least this many sequences contain it. The minimum fraction of sequences must also be reached.</source>
   <translation>仅列出至少被这么多序列包含的模式。同时还必须达到最小序列比例。</translation>
  </message>
  <message>
   <source>A place takes the name of a point or polygon that is at most this far from its edge, in metres.</source>
   <translation>地点采用距其边缘不超过此距离（米）的点或多边形的名称。</translation>
  </message>
  <message>
   <source>A point layer with one fix (a timestamped position) per feature, or a line layer whose M values are Unix times, such as the output of 'Build trips'.</source>
   <translation>每个要素为一个轨迹点（带时间戳的位置）的点图层，或 M 值为 Unix 时间的线图层，例如“构建行程”的输出。</translation>
  </message>
  <message>
   <source>A point layer with one fix (a timestamped position) per feature. The features may be in any order.</source>
   <translation>每个要素为一个轨迹点（带时间戳的位置）的点图层。要素顺序不限。</translation>
  </message>
  <message>
   <source>A polygon layer in any CRS. If not set, no zone visits are listed.</source>
   <translation>任意坐标参照系的多边形图层。如未设置，则不列出区域到访。</translation>
  </message>
  <message>
   <source>A polygon layer in any CRS. Only the parts of trips inside the polygons are kept, and the times at the boundary are interpolated. If not set, trips are not clipped.</source>
   <translation>任意坐标参照系的面图层。仅保留行程位于多边形内的部分，边界处的时间通过插值得到。若未设置，则不裁剪行程。</translation>
  </message>
  <message>
   <source>A polygon layer of speed limits or forbidden zones, in any CRS. Every violation is an alert, however common it is. If neither a speed limit field nor a forbidden zone field is set, all zones are forbidden.</source>
   <translation>包含限速区或禁入区的面图层，可使用任意坐标参照系。无论多么常见，每次违规都会产生警报。如果既未设置限速字段，也未设置禁入区字段，则所有区域均为禁入区。</translation>
  </message>
  <message>
   <source>A polygon layer that defines the zones, in any CRS. Zones may overlap and have holes.</source>
   <translation>定义区域的面图层，坐标参照系不限。区域可以重叠，也可以有洞。</translation>
  </message>
  <message>
   <source>A route is listed only if at least this fraction of all trips, from 0 to 1, follows it. If the minimum number is also set, a route must reach both. If not set, only the minimum number applies.</source>
   <translation>仅列出经过它的行程占全部行程的比例（0 到 1）不低于此值的路径。若同时设置了最小行程数，则两者都必须满足。若未设置，则仅使用最小行程数。</translation>
  </message>
  <message>
   <source>A route is listed only if at least this many trips follow it. If neither this nor the minimum fraction is set, the minimum is a third of the square root of the number of trips, or 2 trips with the method 'ps-tree'.</source>
   <translation>仅列出至少有这么多行程经过的路径。若此项和最小比例均未设置，则取行程数平方根的三分之一；使用方法“ps-tree”时取 2 个行程。</translation>
  </message>
  <message>
   <source>A routine from an earlier run of this tool, to which the input tracks are added. Its method, time zone, time slots and regions are retained. If not set, a new routine is learned.</source>
   <translation>此工具先前运行得到的日常规律，输入轨迹将添加到其中。其方法、时区、时段和区域保持不变。若未设置，则学习新的日常规律。</translation>
  </message>
  <message>
   <source>A sample of the cluster's trips.</source>
   <translation>该簇行程的抽样。</translation>
  </message>
  <message>
   <source>A segment ends at a change of state, or at a gap without a state.</source>
   <translation>状态改变或遇到无状态的数据缺口时，分段即结束。</translation>
  </message>
  <message>
   <source>A spreadsheet application would evaluate the text '{value}' as a formula. Save this output as a GeoPackage or XLSX instead.</source>
   <translation>电子表格软件会把文本“{value}”当作公式计算。请改为将此输出保存为 GeoPackage 或 XLSX。</translation>
  </message>
  <message>
   <source>A stay is a period in which an object remains within the stay radius for at least the minimum stay duration. By default, both are derived for each object. With the stay method 'auto', a stay is not ended by an outlier, by indoor GPS drift, by a ship swinging at anchor, or by a gap up to the maximum gap within a stay. The field 'complete' is false if the arrival or the departure was not observed, because the track starts, ends or has a gap there. Such a stay may have lasted longer than its recorded duration.

All objects share the same places. By default, the size of each place adapts to its stays: a berth is small, an anchorage is large, and adjacent berths remain separate. Each stay is a visit to a place, so the stays can be the input of 'Place flows' and 'Frequent sequences'.</source>
   <translation>停留是指对象保持在停留半径内且持续至少最小停留时长的时段。默认情况下，这两个值均按对象分别推算。使用停留方法“auto”时，异常点、室内 GPS 漂移、船舶锚泊时的回转，以及不超过停留内最大数据缺口的数据缺口，都不会使停留结束。若因轨迹在该处开始、结束或存在数据缺口而未观测到到达或离开，则字段“complete”为 false。此类停留的实际时长可能大于记录的时长。

所有对象共用同一组地点。默认情况下，每个地点的大小随其停留的分布而定：泊位较小，锚地较大，相邻泊位保持独立。每次停留都是对某个地点的一次到访，因此停留可作为“地点流向”和“频繁序列”的输入。</translation>
  </message>
  <message>
   <source>A table of visits to use as training data instead of tracks, such as port calls, check-ins, zone visits, or trips with their origin and destination places. Each row counts as a separate visit, even if it repeats the previous place.</source>
   <translation>代替轨迹用作训练数据的到访表，例如靠港记录、签到、区域到访，或带有起点和终点地点的行程。每行都算作一次单独的到访，即使与上一地点相同。</translation>
  </message>
  <message>
   <source>A table that was created by the tool 'Daily co-occurrence'.</source>
   <translation>由工具“每日关联共现”创建的表。</translation>
  </message>
  <message>
   <source>A table with an object id and a time in each row. The place of that object at that time is predicted. If not set, enter one date and time for all objects.</source>
   <translation>每行包含一个对象 ID 和一个时间的表格，将预测该对象在该时间所在的地点。若未设置，请为所有对象输入一个日期和时间。</translation>
  </message>
  <message>
   <source>A table with one row for each visit of an object to a region, with entry and exit times. Objects are compared only during their visits. Select either this table or a zone layer. If neither is set, each part of a track between two gaps is one visit.</source>
   <translation>对象每到访一个区域对应一行的表格，含进入和离开时间。仅在到访期间比较对象。此表与区域图层只能选择其一。若两者均未设置，则轨迹在两个数据缺口之间的每一部分为一次到访。</translation>
  </message>
  <message>
   <source>A table with one row of accuracy metrics for each method and object. Objects without test cases are listed too.</source>
   <translation>每种方法和每个对象一行准确性指标的表格。没有测试样本的对象也会列出。</translation>
  </message>
  <message>
   <source>A table with one row of accuracy metrics for each method and time slot.</source>
   <translation>每种方法和每个时间段一行准确性指标的表格。</translation>
  </message>
  <message>
   <source>A table with one row of accuracy metrics for each prediction method.</source>
   <translation>每种预测方法一行准确性指标的表格。</translation>
  </message>
  <message>
   <source>A table with the expected number of objects that enter each zone.</source>
   <translation>一张表，列出预计进入每个区域的对象数。</translation>
  </message>
  <message>
   <source>A table with the precision, recall, lead time and calibration of predicted encounters and arrivals, beside those of constant speed and course.</source>
   <translation>一张表，列出相遇预测和到达预测的精确率、召回率、提前量和校准情况，并与恒定速度和航向的结果对比。</translation>
  </message>
  <message>
   <source>A test case is a time at which an object is moving, including just before it stops. A dash means that the metric does not apply to the method.</source>
   <translation>一个测试样本是对象正在移动的某个时刻，包括即将停止之前。短横线表示该指标不适用于该方法。</translation>
  </message>
  <message>
   <source>A test case is one object in one time slot of a later day. It is predicted from earlier days only. The field 'top1' is the fraction of test cases in which the first-ranked place was the object's main place in that slot. A prediction of 'roaming' (at no frequent place) never counts as correct. The error is the distance from the predicted position to the object's median position in the slot.

Larger places or regions raise 'top1' without making predictions more precise, so compare the errors too.

The methods 'auto' and 'k-means' of 'Daily routine' are compared with three baselines. 'raw' treats every distinct position as a place, like the baseline of Hu et al. (2017). 'ignore-time' always predicts the object's most frequent place. 'own-median' predicts the object's median position in that slot on earlier days.</source>
   <translation>一个测试样本是某个对象在较晚某天的一个时间段，只根据更早的日期进行预测。字段“top1”是排名第一的地点恰为对象在该时间段主要所在地点的测试样本比例。预测为“roaming”（不在任何常去地点）时一律不计为正确。误差是预测位置到对象在该时间段的中位位置的距离。

地点或区域越大，“top1”越高，但预测并不因此更精确，所以还应比较误差。

“日常作息”工具的“auto”和“k-means”方法将与三个基线比较。“raw”将每个不同的位置都视为一个地点，与胡燕等（2017）的基线相同。“ignore-time”总是预测对象最常去的地点。“own-median”预测对象在较早日期同一时间段的中位位置。</translation>
  </message>
  <message>
   <source>A track has {count:,} fixes in one comparison window, and the limit is {limit:,}. Split the tracks into trips, or use the sthd distance with the default `method`.</source>
   <translation>某条轨迹在一个比较窗口内有 {count:,} 个轨迹点，上限为 {limit:,}。请将轨迹切分为行程，或使用 sthd 距离和默认的 `method`。</translation>
  </message>
  <message>
   <source>A trip is a cluster centre if its gamma exceeds this value. The decision graph in the report shows the gamma values. If not set, the centres are the density peaks that are separated by a clear drop in density.</source>
   <translation>若行程的 gamma 超过此值，则为簇中心。报告中的决策图显示了各 gamma 值。若未设置，则以彼此之间密度明显下降的密度峰值为簇中心。</translation>
  </message>
  <message>
   <source>A trip is abnormal if the distance to its K-th nearest trip (lambda) exceeds this value, in metres. If not set, it is derived from the data: the method 'auto' derives a threshold for each trip.</source>
   <translation>若行程到第 K 近邻行程的距离（lambda）超过此值（米），则为异常。若未设置，则由数据推导：方法“auto”为每个行程分别推导阈值。</translation>
  </message>
  <message>
   <source>A trip runs from the position of one stay to that of the next. It also ends at a gap in the record, unless the object evidently travelled on, and optionally at midnight. The field gap_distance_m is the part of its length in gaps. The M value of each vertex is its Unix time, so tools that accept lines can use the output as input.

If a trip id field is selected, the input's trips are not split at stays. They are split further only if you set a maximum gap, select a field to split by, or split at midnight.

The fields from_place and to_place identify each trip's origin and destination, with the same place ids as in 'Detect stays'. Use them to select, for example, all trips from home to work. They are NULL where a trip starts or ends at a gap outside every place.</source>
   <translation>行程从一次停留的位置开始，到下一次停留的位置结束。遇到数据缺口时行程也会结束，除非有证据表明对象仍在行进；还可选择在午夜结束。字段 gap_distance_m 是行程长度中位于数据缺口内的部分。每个顶点的 M 值是其 Unix 时间，因此接受线图层的工具可以把此输出用作输入。

若选择了行程 ID 字段，则不会在停留处分割输入的行程。只有在设置最大数据缺口、选择分割字段或在午夜分割时，才会进一步分割。

字段 from_place 和 to_place 表示每次行程的起点和终点，其地点 ID 与“检测停留”相同。例如，可用它们选出所有从家到单位的行程。若行程在所有地点之外的数据缺口处开始或结束，则为 NULL。</translation>
  </message>
  <message>
   <source>A trip's lambda is the distance to its K-th nearest trip. More than K similar trips are needed to form a cluster.</source>
   <translation>行程的 lambda 是它到第 K 近邻行程的距离。相似行程多于 K 个才能形成一个簇。</translation>
  </message>
  <message>
   <source>A trip's score is its distance to the K-th nearest clustered trip (lambda), divided by the abnormal trip threshold of the nearest clustered trip. A trip with a score above 1 is abnormal. The reason is 'off route', 'wrong way', 'too fast' or 'too slow'.

K and the other comparison settings are read from the layer of clustered tracks. Input points are split into trips by the same rule as the clustered tracks.</source>
   <translation>行程的评分等于它到第 K 近邻已聚类行程的距离（lambda）除以最近的已聚类行程的异常阈值。评分大于 1 的行程为异常。原因为“off route”（偏离路线）、“wrong way”（逆行）、“too fast”（过快）或“too slow”（过慢）。

K 及其他比较设置从已聚类轨迹图层中读取。输入点按与已聚类轨迹相同的规则划分为行程。</translation>
  </message>
  <message>
   <source>A warning is raised if an object is predicted to enter one of these polygons. They also name the next place of a forecast.</source>
   <translation>若预测某对象将进入其中一个多边形，则发出预警。这些多边形也用于为预测的下一地点命名。</translation>
  </message>
  <message>
   <source>A warning is raised if two objects are predicted to come within this distance. With 'Automatic', it is derived from the tracks.</source>
   <translation>若预测两个对象将接近到此距离以内，则发出预警。设为“自动”时，由轨迹推算。</translation>
  </message>
  <message>
   <source>A warning is raised when the probability of an encounter or an arrival reaches this value. It ends when the probability falls below half of this value.</source>
   <translation>相遇或到达的概率达到此值时发出预警。概率降至此值的一半以下时，预警结束。</translation>
  </message>
  <message>
   <source>Abnormal</source>
   <translation>异常</translation>
  </message>
  <message>
   <source>Abnormal trips</source>
   <translation>异常行程</translation>
  </message>
  <message>
   <source>About the number of times that the object crossed its range. It determines the confidence interval. Below {minimum}, the object is not considered range-resident.</source>
   <translation>约等于对象穿越其活动范围的次数，它决定置信区间。小于 {minimum} 时，视为该对象没有稳定的活动范围。</translation>
  </message>
  <message>
   <source>About the time for which the object keeps its direction.</source>
   <translation>约等于对象保持方向的时长。</translation>
  </message>
  <message>
   <source>Accuracy</source>
   <translation>准确率</translation>
  </message>
  <message>
   <source>Accuracy by elapsed fraction of the trip</source>
   <translation>按行程已用时间比例统计的准确率</translation>
  </message>
  <message>
   <source>Accuracy by object</source>
   <translation>各对象的准确率</translation>
  </message>
  <message>
   <source>Accuracy for the next hexagon</source>
   <translation>下一六边形的准确率</translation>
  </message>
  <message>
   <source>Accuracy of encounter and arrival warnings</source>
   <translation>相遇与到达预警的准确度</translation>
  </message>
  <message>
   <source>Accuracy of next place prediction</source>
   <translation>下一地点预测的准确度</translation>
  </message>
  <message>
   <source>Accuracy of place prediction by time</source>
   <translation>按时间预测地点的准确度</translation>
  </message>
  <message>
   <source>Accuracy of route prediction</source>
   <translation>路线预测的准确度</translation>
  </message>
  <message>
   <source>Activity by hour</source>
   <translation>各小时的活动</translation>
  </message>
  <message>
   <source>Actual</source>
   <translation>实际位置</translation>
  </message>
  <message>
   <source>Actual prediction error: {error}.</source>
   <translation>实际预测误差：{error}。</translation>
  </message>
  <message>
   <source>Add the scored tracks to the saved model</source>
   <translation>将已评分的轨迹加入保存的模型</translation>
  </message>
  <message>
   <source>Added {added:,} {added:row|rows} from the input. Replaced {replaced:,} earlier {replaced:row|rows} with new values for the same object and time.</source>
   <translation>从输入中添加了 {added:,} 行。另有 {replaced:,} 行先前的数据被同一对象、同一时间的新值替换。</translation>
  </message>
  <message>
   <source>Adds one day's tracks to a GeoPackage of stays, places, trips, port calls and alerts, and of zone visits and gate crossings if zones and gates are set. Stays, trips and calls that were open at the end of the previous file are completed, and places keep their ids. The first run creates the GeoPackage, and a file that is given twice changes nothing. All tables change together or not at all. The watch list keeps its training data beside the GeoPackage, in a file ending in .tmm, which contains the full tracks.</source>
   <translation>将一天的轨迹添加到一个 GeoPackage 中，其中包含停留、地点、行程、港口挂靠和告警；如设置了区域和断面，还包含区域到访和断面穿越。上一个文件结束时尚未结束的停留、行程和挂靠会被补全，地点编号保持不变。首次运行会创建该 GeoPackage，重复提供同一文件不会改变任何内容。所有表要么同时更新，要么都不更新。关注名单将训练数据保存在 GeoPackage 旁以 .tmm 结尾的文件中，该文件包含完整轨迹。</translation>
  </message>
  <message>
   <source>After a longer time without fixes, in minutes, a point's speed and heading are NULL. If not set, they are computed from the previous point across any gap.</source>
   <translation>若距上一轨迹点的时间超过此值（分钟），则该点的速度和航向为 NULL。若未设置，则无论数据缺口多长，都根据上一点计算。</translation>
  </message>
  <message>
   <source>After scoring, adds the current tracks, or the fixes after the start of scoring, to the training data of the model to save. Untick it to keep an unusual day out of the model.</source>
   <translation>评分后，将当前轨迹或评分起始时刻之后的轨迹点加入要保存的模型的训练数据。若不希望模型学习异常的一天，请取消勾选。</translation>
  </message>
  <message>
   <source>After {observed:.0%} of a trip's duration, the default method 'auto' predicts the destination correctly in {accuracy} of {count:,} test {count:case|cases}.</source>
   <translation>在行程时长过去 {observed:.0%} 时，默认方法“auto”在 {count:,} 个测试样本的 {accuracy} 中正确预测了终点。</translation>
  </message>
  <message>
   <source>Alert paths</source>
   <translation>告警路段</translation>
  </message>
  <message>
   <source>Alerts</source>
   <translation>告警</translation>
  </message>
  <message>
   <source>Alerts detected by the explorer</source>
   <translation>轨迹浏览器检测到的告警</translation>
  </message>
  <message>
   <source>All fixes of {count:,} {count:object|objects} were dropped: {ids}.</source>
   <translation>有 {count:,} 个对象的轨迹点被全部丢弃：{ids}。</translation>
  </message>
  <message>
   <source>All points are treated as one object, although the field '{field}' has several values. If that field identifies the objects, choose it as {parameter}.</source>
   <translation>所有点都被视为同一对象，但字段“{field}”有多个取值。如果该字段用于标识对象，请将其选为 {parameter}。</translation>
  </message>
  <message>
   <source>All rows of the files in {path} were rejected as invalid or as outliers. Check that `time`, `x` and `y` name the right columns.</source>
   <translation>{path} 中文件的所有行都因无效或属于异常点而被剔除。请检查 `time`、`x` 和 `y` 是否指向正确的列。</translation>
  </message>
  <message>
   <source>All time slots</source>
   <translation>所有时间段</translation>
  </message>
  <message>
   <source>Among the first three</source>
   <translation>位于前三名</translation>
  </message>
  <message>
   <source>Among {objects:,} {objects:object|objects}, {count:,} {count:pair|pairs} may come within {distance} in the next {horizon}, {likely:,} of them with a probability of at least {threshold:.0%}.</source>
   <translation>在 {objects:,} 个对象中，有 {count:,} 对可能在未来 {horizon} 内接近到 {distance} 以内，其中 {likely:,} 对的概率不低于 {threshold:.0%}。</translation>
  </message>
  <message>
   <source>Among {objects:,} {objects:object|objects}, {expected:,.1f} arrivals in the zones are expected in the next {horizon}. Possible arrivals that are listed: {count:,}.</source>
   <translation>在 {objects:,} 个对象中，预计未来 {horizon} 内有 {expected:,.1f} 次到达这些区域。已列出的可能到达：{count:,} 次。</translation>
  </message>
  <message>
   <source>An HTML file that lists the predicted encounters, most probable first.</source>
   <translation>一个 HTML 文件，按概率从高到低列出预测的相遇。</translation>
  </message>
  <message>
   <source>An HTML file with charts of the accuracy metrics. It opens without a network connection.</source>
   <translation>包含准确性指标图表的 HTML 文件，无需联网即可打开。</translation>
  </message>
  <message>
   <source>An HTML file with the expected arrivals in each zone, and their times.</source>
   <translation>一个 HTML 文件，列出每个区域的预计到达及其时间。</translation>
  </message>
  <message>
   <source>An HTML page that shows where each object usually is during the week, and how regular its routine is.</source>
   <translation>HTML 页面，显示每个对象一周内通常所在的位置及其规律程度。</translation>
  </message>
  <message>
   <source>An HTML page with a map and a timeline for each of the highest-scoring incidents.</source>
   <translation>HTML 页面，为每个评分最高的事件组显示地图和时间轴。</translation>
  </message>
  <message>
   <source>An HTML page with a map of each cluster, and the decision graph for choosing the lambda and gamma thresholds.</source>
   <translation>HTML 页面，包含每个簇的地图，以及用于选择 lambda 和 gamma 阈值的决策图。</translation>
  </message>
  <message>
   <source>An HTML page with the dwell times of the busiest places, and their occupancy over time.</source>
   <translation>HTML 页面，包含最繁忙地点的停留时长及其占用情况随时间的变化。</translation>
  </message>
  <message>
   <source>An HTML page with the number of calls, the waiting times and the occupancy, by berth and by object type.</source>
   <translation>一个 HTML 页面，按泊位和对象类型给出挂靠次数、等待时间和占用情况。</translation>
  </message>
  <message>
   <source>An HTML page with the origin-destination matrix of the busiest zones or cells, and the largest flows.</source>
   <translation>HTML 页面，包含最繁忙区域或单元的 OD 矩阵以及最大的流向。</translation>
  </message>
  <message>
   <source>An HTML page with the time in each state and a timeline. With labels, it also has the accuracy on held-out objects and a confusion matrix.</source>
   <translation>包含各状态时间和时间轴的 HTML 页面。有标签时，还包含留出对象上的准确率和混淆矩阵。</translation>
  </message>
  <message>
   <source>An HTML report on the coverage and quality of the data, and on the analyses for which it is suitable.</source>
   <translation>关于数据的覆盖范围、质量及其适合的分析的 HTML 报告。</translation>
  </message>
  <message>
   <source>An HTML report that shows the pairs with the highest strength, as a matrix and as a list.</source>
   <translation>HTML 报告，以矩阵和列表显示强度最高的对象对。</translation>
  </message>
  <message>
   <source>An HTML report that shows when the highest-ranked pairs were together.</source>
   <translation>显示排名最靠前的对象对何时共处的 HTML 报告。</translation>
  </message>
  <message>
   <source>An earlier output of this tool, in a GeoPackage or a temporary layer, to extend with the later fixes in the input. Rows that were still in progress at the end of the earlier data are completed, and the stored settings are used. To extend it in place, choose the same table as the output. If not set, a new result is created.</source>
   <translation>本工具先前的输出（位于 GeoPackage 或临时图层中），将用输入中更晚的轨迹点加以扩展。先前数据结束时仍在进行中的行会被补全，并沿用已存储的设置。要就地扩展，请选择同一个表作为输出。如未设置，则创建新结果。</translation>
  </message>
  <message>
   <source>An earlier output of this tool, to which the input's fixes are added. Its method and settings are used instead of those in this dialog. If not set, a new table is created.</source>
   <translation>本工具先前的输出，输入的轨迹点将添加到其中。将沿用其方法和设置，而不使用本对话框中的设置。若未设置，则创建新表。</translation>
  </message>
  <message>
   <source>An encounter distance smaller than the position noise cannot be resolved.</source>
   <translation>无法分辨小于位置噪声的相遇距离。</translation>
  </message>
  <message>
   <source>An expression on the input's fields, such as hdop &gt; 5. Rows for which it is true are rejected before outliers are detected. If not set, no additional rows are rejected.</source>
   <translation>基于输入字段的表达式，如 hdop &gt; 5。表达式为真的行会在检测异常点之前被剔除。若未设置，则不额外剔除任何行。</translation>
  </message>
  <message>
   <source>An incident groups the alerts with the same reason at the same location, and those of one object at the same time.</source>
   <translation>事件组包含同一位置、同一原因的告警，以及同一对象同一时间的告警。</translation>
  </message>
  <message>
   <source>An object is listed if one place clearly dominates at that time of day. The output 'Places by object' has the full list, in the field 'role'.</source>
   <translation>若某个地点在该时段明显占主导，则列出该对象。完整列表见输出“各对象的地点”的字段“role”。</translation>
  </message>
  <message>
   <source>An object that leaves a zone by no more than this distance, in metres, and then returns has made one visit. If not set, it is five times the object's position noise.</source>
   <translation>对象离开区域不超过此距离（米）后又返回，计为一次到访。若未设置，则取该对象位置噪声的五倍。</translation>
  </message>
  <message>
   <source>An object that passes a gate and turns back within this distance of it, in metres, is not counted as crossing. If not set, it is each object's stay radius, which is derived from the data.</source>
   <translation>对象越过断面后若在此距离（米）内折返，则不计为穿越。若未设置，则取由数据推导的各对象的停留半径。</translation>
  </message>
  <message>
   <source>An object with a regularity of 100% is always at the same place at the same time of day.</source>
   <translation>规律性为 100% 的对象在每天的同一时间总是位于同一地点。</translation>
  </message>
  <message>
   <source>Analysis</source>
   <translation>分析</translation>
  </message>
  <message>
   <source>Anchorages</source>
   <translation>锚地</translation>
  </message>
  <message>
   <source>Another run changed {path} after this run had started, so this result was not saved. Run the tool again.</source>
   <translation>本次运行开始后，另一次运行修改了 {path}，因此本次结果未保存。请重新运行该工具。</translation>
  </message>
  <message>
   <source>Another run is writing to {path}. Wait until it ends, or choose another directory as `results`.</source>
   <translation>另一个运行正在写入 {path}。请等待其结束，或为 `results` 另选一个文件夹。</translation>
  </message>
  <message>
   <source>Another run is writing {path}. Wait until it has finished, and run the tool again.</source>
   <translation>另一次运行正在写入 {path}。请等待其结束，再重新运行该工具。</translation>
  </message>
  <message>
   <source>Area to clip trips to</source>
   <translation>行程的裁剪范围</translation>
  </message>
  <message>
   <source>Areas</source>
   <translation>面积</translation>
  </message>
  <message>
   <source>Arrival</source>
   <translation>到达</translation>
  </message>
  <message>
   <source>Arrival times</source>
   <translation>到达时间</translation>
  </message>
  <message>
   <source>Arrival: {zone}</source>
   <translation>到达：{zone}</translation>
  </message>
  <message>
   <source>Arrivals</source>
   <translation>到达</translation>
  </message>
  <message>
   <source>As training data is added, all stays are clustered into places again whenever any object has had this many new stays. 0 means never. It has no effect on a table of visits.</source>
   <translation>随着训练数据的增加，每当任一对象的新增停留达到此次数，就将全部停留重新聚类为地点。0 表示从不重建。对到访表不起作用。</translation>
  </message>
  <message>
   <source>Assigned route field</source>
   <translation>所属线路字段</translation>
  </message>
  <message>
   <source>Assigns new trips to the clusters found by 'Cluster tracks', and reports why and where each abnormal trip deviates.</source>
   <translation>将新行程分配到“轨迹聚类”找到的簇，并报告每个异常行程偏离的原因和位置。</translation>
  </message>
  <message>
   <source>Association index</source>
   <translation>关联指数</translation>
  </message>
  <message>
   <source>At `resolution` {resolution}, the H3 cells are about {width:.3g} m wide, and the tracks cross too many of them. The limits are {cells:,} different cells, {crossings:,} cell crossings in total, and {step_cells:,} cells between two consecutive fixes. Choose a lower `resolution`.</source>
   <translation>`resolution` 为 {resolution} 时，H3 单元宽约 {width:.3g} 米，轨迹穿过的单元过多。上限为 {cells:,} 个不同单元、共 {crossings:,} 次单元穿越，以及相邻两个轨迹点之间 {step_cells:,} 个单元。请选择更低的 `resolution`。</translation>
  </message>
  <message>
   <source>At a forecast horizon of {horizon}, the default method 'auto' has a median error of {error} in {count:,} test {count:case|cases}. The best baseline, '{baseline}', has a median error of {baseline_error}.</source>
   <translation>预测时长为 {horizon} 时，默认方法“auto”在 {count:,} 个测试样本中的误差中位数为 {error}。最好的基线“{baseline}”的误差中位数为 {baseline_error}。</translation>
  </message>
  <message>
   <source>At berth</source>
   <translation>在泊</translation>
  </message>
  <message>
   <source>At constant velocity: CPA {distance}, TCPA {duration}.</source>
   <translation>按匀速直线推算：CPA {distance}，TCPA {duration}。</translation>
  </message>
  <message>
   <source>At most {limit:,} {limit:fix|fixes} can be stored beside the output, so the oldest are left out of the .fixes.npz file. The output layer is still computed from all fixes.</source>
   <translation>输出旁最多可保存 {limit:,} 个轨迹点，因此最早的轨迹点未写入 .fixes.npz 文件。输出图层仍根据全部轨迹点计算。</translation>
  </message>
  <message>
   <source>At the level {level:g}%, the median area is {area} {unit}.</source>
   <translation>在 {level:g}% 水平上，面积中位数为 {area} {unit}。</translation>
  </message>
  <message>
   <source>At the start of a visit, the default method 'auto' predicts the next place correctly in {accuracy} of {count:,} test {count:case|cases}.</source>
   <translation>在到访开始时，默认方法“auto”在 {count:,} 个测试样本的 {accuracy} 中正确预测了下一地点。</translation>
  </message>
  <message>
   <source>Automatic</source>
   <translation>自动</translation>
  </message>
  <message>
   <source>Average precision</source>
   <translation>平均精确率</translation>
  </message>
  <message>
   <source>Averaged only {mean_speed} for {duration}. The median speed of {n_compared:,} comparable trips there is {expected_speed}.</source>
   <translation>{duration}内平均速度仅为 {mean_speed}。该处 {n_compared:,} 个可比行程的速度中位数为 {expected_speed}。</translation>
  </message>
  <message>
   <source>Averaged {mean_speed} for {duration}, with a peak of {speed} for {peak_duration}. The median speed of {n_compared:,} comparable trips there is {expected_speed}.</source>
   <translation>{duration}内平均速度为 {mean_speed}，峰值 {speed} 持续 {peak_duration}。该处 {n_compared:,} 个可比行程的速度中位数为 {expected_speed}。</translation>
  </message>
  <message>
   <source>Averaged {mean_speed} for {duration}. The limit in the zone '{zone}' is {expected_speed}.</source>
   <translation>{duration}内平均速度为 {mean_speed}。区域“{zone}”的限速为 {expected_speed}。</translation>
  </message>
  <message>
   <source>Averaged {mean_speed} for {duration}. The median speed of {n_compared:,} comparable trips there is {expected_speed}.</source>
   <translation>平均速度为 {mean_speed}，持续 {duration}。该处 {n_compared:,} 个可比行程的速度中位数为 {expected_speed}。</translation>
  </message>
  <message>
   <source>BANDWIDTH is ignored, because it applies only if METHOD is 'kernel'.</source>
   <translation>BANDWIDTH 被忽略，因为它仅在 METHOD 为“kernel”时适用。</translation>
  </message>
  <message>
   <source>Bandwidth (method 'kernel')</source>
   <translation>带宽（方法 'kernel'）</translation>
  </message>
  <message>
   <source>Based on past trips</source>
   <translation>基于历史行程</translation>
  </message>
  <message>
   <source>Based on the sampling intervals, the gaps, and how long the objects were tracked.</source>
   <translation>依据采样间隔、数据缺口以及对象被跟踪的时长。</translation>
  </message>
  <message>
   <source>Baseline: 'lp-mt' with the trips of all objects pooled.</source>
   <translation>基线：合并所有对象行程的“lp-mt”。</translation>
  </message>
  <message>
   <source>Baseline: extrapolates the current speed and direction.</source>
   <translation>基线：按当前速度和方向外推。</translation>
  </message>
  <message>
   <source>Baseline: predicts that the object remains where it is.</source>
   <translation>基线：预测对象停在原处。</translation>
  </message>
  <message>
   <source>Baseline: predicts the object's median position in that time slot on earlier days.</source>
   <translation>基线：预测对象在此前各天该时间段的中位位置。</translation>
  </message>
  <message>
   <source>Baseline: predicts the object's most frequent place at all times.</source>
   <translation>基线：在任何时间都预测对象最常去的地点。</translation>
  </message>
  <message>
   <source>Baseline: predicts the place that the object visited last.</source>
   <translation>基线：预测对象最后到访的地点。</translation>
  </message>
  <message>
   <source>Baseline: ranks places by the object's trips, with more weight on recent ones.</source>
   <translation>基线：按对象的行程对地点排序，近期行程的权重更大。</translation>
  </message>
  <message>
   <source>Baseline: treats every distinct position as a place.</source>
   <translation>基线：将每个不同的位置视为一个地点。</translation>
  </message>
  <message>
   <source>Berth</source>
   <translation>泊位</translation>
  </message>
  <message>
   <source>Berth name field</source>
   <translation>泊位名称字段</translation>
  </message>
  <message>
   <source>Berths</source>
   <translation>泊位</translation>
  </message>
  <message>
   <source>Between clusters</source>
   <translation>介于簇之间</translation>
  </message>
  <message>
   <source>Between their first and last fixes, the objects were moving for {moving:.0%} of the time and stationary for {stationary:.0%}. The other {unknown:.0%} is unknown.</source>
   <translation>在首末轨迹点之间，对象有 {moving:.0%} 的时间在移动，{stationary:.0%} 的时间静止，其余 {unknown:.0%} 未知。</translation>
  </message>
  <message>
   <source>Black line</source>
   <translation>黑线</translation>
  </message>
  <message>
   <source>Both ZONES and VISITS are set, but visits can come from only one of them. Clear one of the two.</source>
   <translation>同时设置了 ZONES 和 VISITS，但到访只能来自其中之一。请清除其中一项。</translation>
  </message>
  <message>
   <source>Brownian bridge: motion variance</source>
   <translation>布朗桥：运动方差</translation>
  </message>
  <message>
   <source>Build trips</source>
   <translation>构建行程</translation>
  </message>
  <message>
   <source>By default, trips are compared by the spatio-temporal Hausdorff distance (STHD) of Jiang et al. (2021), which distinguishes speeds and directions.

A trip's lambda is the distance to its K-th nearest trip. A trip is abnormal if its lambda is high for its length and its cluster, and the output gives the reason. A trip's gamma measures how well it qualifies as a cluster centre. A trip is suspicious if a member of another cluster is within its lambda; the method 'sttca' counts suspicious trips as abnormal. To detect a stop or a detour within a trip, use 'Watch list'.

The thresholds for lambda and gamma are derived from the data, and the report shows how to override them. Save the output as a GeoPackage to compare new trips with these clusters in 'Score tracks'.</source>
   <translation>默认使用 Jiang 等（2021）的时空 Hausdorff 距离（STHD）比较行程，该距离能区分速度和方向。

行程的 lambda 是它到第 K 近邻行程的距离。若 lambda 相对于行程的长度及其所在的簇偏高，则该行程为异常，输出中会给出原因。行程的 gamma 衡量它适合作为簇中心的程度。若在某行程的 lambda 距离内有其他簇的成员，则该行程为可疑；方法“sttca”将可疑行程计为异常。要检测行程内部的停止或绕行，请使用“关注名单”。

lambda 和 gamma 的阈值由数据推导，报告中说明了如何自行设置。将输出保存为 GeoPackage，即可在“轨迹评分”中将新行程与这些簇比较。</translation>
  </message>
  <message>
   <source>CPA</source>
   <translation>最近会遇距离（CPA）</translation>
  </message>
  <message>
   <source>CRS of the coordinates</source>
   <translation>坐标的坐标参考系</translation>
  </message>
  <message>
   <source>Calibration error</source>
   <translation>校准误差</translation>
  </message>
  <message>
   <source>Calibration of the probabilities</source>
   <translation>概率校准</translation>
  </message>
  <message>
   <source>Calibration of the warnings</source>
   <translation>预警的校准</translation>
  </message>
  <message>
   <source>Calls</source>
   <translation>挂靠次数</translation>
  </message>
  <message>
   <source>Calls by berth</source>
   <translation>按泊位统计的挂靠</translation>
  </message>
  <message>
   <source>Calls by object type</source>
   <translation>按对象类型统计的挂靠</translation>
  </message>
  <message>
   <source>Calls with a wait</source>
   <translation>有等待的挂靠</translation>
  </message>
  <message>
   <source>Cancelled. No output has been changed.</source>
   <translation>已取消。未更改任何输出。</translation>
  </message>
  <message>
   <source>Cases with a combined error rate below 0.1</source>
   <translation>综合误差率低于 0.1 的样本</translation>
  </message>
  <message>
   <source>Centre</source>
   <translation>簇中心</translation>
  </message>
  <message>
   <source>Changed course or speed unusually for this location and this trip. In {duration} it moved {path_length}, at {min_speed} to {max_speed}, and ended {displacement} from where it began.</source>
   <translation>航向或速度的变化对该位置和该行程而言均不寻常。{duration}内移动了 {path_length}，速度为 {min_speed} 至 {max_speed}，终点距起点 {displacement}。</translation>
  </message>
  <message>
   <source>Choosing the thresholds</source>
   <translation>选择阈值</translation>
  </message>
  <message>
   <source>Clean points</source>
   <translation>清洗点</translation>
  </message>
  <message>
   <source>Click or drag to move the time cursor. Use the mouse wheel to zoom.</source>
   <translation>单击或拖动可移动时间游标，滚动鼠标滚轮可缩放。</translation>
  </message>
  <message>
   <source>Closest approach {distance} at {time}, relative speed {speed}.</source>
   <translation>{time} 最接近，距离 {distance}，相对速度 {speed}。</translation>
  </message>
  <message>
   <source>Closest distance in any encounter</source>
   <translation>各次相遇中的最近距离</translation>
  </message>
  <message>
   <source>Cluster centre if gamma &gt; {threshold:.3g}</source>
   <translation>gamma &gt; {threshold:.3g} 为簇中心</translation>
  </message>
  <message>
   <source>Cluster centres</source>
   <translation>簇中心</translation>
  </message>
  <message>
   <source>Cluster purity</source>
   <translation>簇纯度</translation>
  </message>
  <message>
   <source>Cluster tracks</source>
   <translation>轨迹聚类</translation>
  </message>
  <message>
   <source>Cluster {number}</source>
   <translation>簇 {number}</translation>
  </message>
  <message>
   <source>Clustered tracks</source>
   <translation>聚类后的轨迹</translation>
  </message>
  <message>
   <source>Clusters</source>
   <translation>簇</translation>
  </message>
  <message>
   <source>Co-occurrence strength</source>
   <translation>共现强度</translation>
  </message>
  <message>
   <source>Colour</source>
   <translation>颜色</translation>
  </message>
  <message>
   <source>Coloured lines</source>
   <translation>彩色线</translation>
  </message>
  <message>
   <source>Columns of {files}:</source>
   <translation>{files} 的列：</translation>
  </message>
  <message>
   <source>Combined error rate</source>
   <translation>综合误差率</translation>
  </message>
  <message>
   <source>Compare by</source>
   <translation>比较依据</translation>
  </message>
  <message>
   <source>Comparing the tracks would need {count:,} interpolated positions, and the limit is {limit:,}. Decrease `window_points`, or use fewer tracks.</source>
   <translation>比较这些轨迹需要 {count:,} 个插值位置，上限为 {limit:,}。请减小 `window_points`，或减少轨迹数量。</translation>
  </message>
  <message>
   <source>Complete</source>
   <translation>完整</translation>
  </message>
  <message>
   <source>Computing the distances between trips…</source>
   <translation>正在计算行程之间的距离…</translation>
  </message>
  <message>
   <source>Computing the warnings…</source>
   <translation>正在计算预警…</translation>
  </message>
  <message>
   <source>Concentration</source>
   <translation>集中度</translation>
  </message>
  <message>
   <source>Confusion matrix</source>
   <translation>混淆矩阵</translation>
  </message>
  <message>
   <source>Contents of the position error field</source>
   <translation>位置误差字段的内容</translation>
  </message>
  <message>
   <source>Coordinates in the CRS {name} cannot be transformed to WGS 84 longitude and latitude. Check that the layer has the correct CRS, and check the datum transformations in the project properties.</source>
   <translation>无法将坐标参照系 {name} 中的坐标转换为 WGS 84 经纬度。请检查图层的坐标参照系是否正确，并检查工程属性中的基准面变换。</translation>
  </message>
  <message>
   <source>Counts fixes in regions that all objects share (Hu et al. 2017).</source>
   <translation>统计所有对象共用的区域内的轨迹点数（Hu et al. 2017）。</translation>
  </message>
  <message>
   <source>Counts the moves of objects from each place to each other place, and draws these flows as arrows.</source>
   <translation>统计对象从每个地点到其他各地点的移动次数，并将这些流向绘制为箭头。</translation>
  </message>
  <message>
   <source>Counts the trips between each pair of zones or hexagonal cells, which gives an origin-destination matrix.</source>
   <translation>统计每对区域或六边形单元之间的行程数，得到起讫点（OD）矩阵。</translation>
  </message>
  <message>
   <source>Counts the trips that cross each cell of a hexagonal grid, and measures their time spent, speed and heading in that cell.</source>
   <translation>统计穿过六边形网格各单元的行程数，并计算它们在该单元内的耗时、速度和航向。</translation>
  </message>
  <message>
   <source>Coverage</source>
   <translation>覆盖率</translation>
  </message>
  <message>
   <source>Coverage is how often the predicted interval contains the true arrival time, where the place was predicted correctly. The target is {target:.0%} (dashed line). Over all test cases, the median error of the expected arrival time is {error}.</source>
   <translation>覆盖率是地点预测正确时，预测区间包含真实到达时间的比例。目标为 {target:.0%}（虚线）。在所有测试样本中，预计到达时间的误差中位数为 {error}。</translation>
  </message>
  <message>
   <source>Coverage is how often the true position is within the predicted radius. The target is {target:.0%} (dashed line), for small and large radii alike.</source>
   <translation>覆盖率是真实位置位于预测半径以内的比例。无论半径大小，目标均为 {target:.0%}（虚线）。</translation>
  </message>
  <message>
   <source>Create layers</source>
   <translation>创建图层</translation>
  </message>
  <message>
   <source>Crossing angle (°)</source>
   <translation>交会角（°）</translation>
  </message>
  <message>
   <source>Crossing angle {angle:.0f}°.</source>
   <translation>交会角 {angle:.0f}°。</translation>
  </message>
  <message>
   <source>Crossing times are interpolated between fixes. A crossing within a gap counts only if the path is certain to have crossed the gate. Its field in_gap is true. An object that moves back and forth over a gate within the margin counts as one crossing if it ends on the other side, and otherwise as none.

The field 'direction' is 'left to right' or 'right to left', as seen along the gate from its first vertex to its last. The field 'bound' gives the same direction as a compass direction, such as 'east'.</source>
   <translation>穿越时间在轨迹点之间插值得到。数据缺口内的穿越，只有在能确定路径经过断面时才计数，其字段 in_gap 为真。对象在容差范围内来回穿越断面时，若最终位于另一侧则计为一次穿越，否则不计。

字段 'direction' 为 'left to right' 或 'right to left'，以从断面第一个顶点看向最后一个顶点为准。字段 'bound' 以罗盘方向（如 'east'）给出同一方向。</translation>
  </message>
  <message>
   <source>Crossings</source>
   <translation>穿越</translation>
  </message>
  <message>
   <source>Crossings per period</source>
   <translation>各时间段的穿越次数</translation>
  </message>
  <message>
   <source>Current tracks</source>
   <translation>当前轨迹</translation>
  </message>
  <message>
   <source>DISTRIBUTION has only one band, the mean of all home ranges, because there are more than {count} ranges.</source>
   <translation>活动范围多于 {count} 个，因此 DISTRIBUTION 只有一个波段，即所有活动范围的平均值。</translation>
  </message>
  <message>
   <source>Daily co-occurrence</source>
   <translation>每日关联共现</translation>
  </message>
  <message>
   <source>Daily paths between most likely places</source>
   <translation>最可能地点之间的日常路线</translation>
  </message>
  <message>
   <source>Daily routine</source>
   <translation>日常规律</translation>
  </message>
  <message>
   <source>Daily routines</source>
   <translation>日常规律</translation>
  </message>
  <message>
   <source>Daily statistics</source>
   <translation>每日统计</translation>
  </message>
  <message>
   <source>Daily time budget</source>
   <translation>每日时间分配</translation>
  </message>
  <message>
   <source>Data gap of {duration}, during which the object moved {path_length}.</source>
   <translation>数据缺口长达 {duration}，其间对象移动了 {path_length}。</translation>
  </message>
  <message>
   <source>Data gap of {duration}, during which the object moved {path_length}. In the training data, {n_without_gap:,} of the {n_compared:,} trips that passed here had no gap.</source>
   <translation>数据缺口长达 {duration}，其间对象移动了 {path_length}。训练数据中经过此处的 {n_compared:,} 个行程中，有 {n_without_gap:,} 个没有数据缺口。</translation>
  </message>
  <message>
   <source>Date</source>
   <translation>日期</translation>
  </message>
  <message>
   <source>Date and time to predict</source>
   <translation>要预测的日期和时间</translation>
  </message>
  <message>
   <source>Dates such as '{value}' are ambiguous: either the day or the month could come first. Set `time_format` to the correct order, for example %d/%m/%Y or %m/%d/%Y.</source>
   <translation>'{value}' 这样的日期有歧义：可能是日在前，也可能是月在前。请用 `time_format` 指定正确的顺序，例如 %d/%m/%Y 或 %m/%d/%Y。</translation>
  </message>
  <message>
   <source>Day sheets</source>
   <translation>日报表</translation>
  </message>
  <message>
   <source>Days added: {added}. Days recomputed and replaced: {replaced}.</source>
   <translation>新增的日期：{added}。重新计算并替换的日期：{replaced}。</translation>
  </message>
  <message>
   <source>Days in the initial training data</source>
   <translation>初始训练数据的天数</translation>
  </message>
  <message>
   <source>Days of training data to keep</source>
   <translation>保留的训练数据天数</translation>
  </message>
  <message>
   <source>Days together</source>
   <translation>共处天数</translation>
  </message>
  <message>
   <source>Days with a visit</source>
   <translation>有到访的天数</translation>
  </message>
  <message>
   <source>Decision graph</source>
   <translation>决策图</translation>
  </message>
  <message>
   <source>Delimiter of text files</source>
   <translation>文本文件的分隔符</translation>
  </message>
  <message>
   <source>Delta</source>
   <translation>Delta</translation>
  </message>
  <message>
   <source>Delta (m)</source>
   <translation>Delta（米）</translation>
  </message>
  <message>
   <source>Departures and arrivals</source>
   <translation>出发与到达</translation>
  </message>
  <message>
   <source>Departures over time</source>
   <translation>出发次数随时间的变化</translation>
  </message>
  <message>
   <source>Describe tracks</source>
   <translation>描述轨迹</translation>
  </message>
  <message>
   <source>Destination</source>
   <translation>终点</translation>
  </message>
  <message>
   <source>Detect stays</source>
   <translation>检测停留</translation>
  </message>
  <message>
   <source>Detecting anomalies…</source>
   <translation>正在检测异常…</translation>
  </message>
  <message>
   <source>Detecting stays and trips…</source>
   <translation>正在检测停留和行程…</translation>
  </message>
  <message>
   <source>Detects stays, groups them into places, and lists the sequences of places that each object visited in the same order on at least two days. It runs 'Detect stays' and then 'Frequent sequences'.</source>
   <translation>检测停留并归并为地点，列出每个对象至少在两天中按相同顺序到访的地点序列。依次运行“检测停留”和“频繁序列”。</translation>
  </message>
  <message>
   <source>Deviations</source>
   <translation>偏离点</translation>
  </message>
  <message>
   <source>Directory</source>
   <translation>目录</translation>
  </message>
  <message>
   <source>Display</source>
   <translation>显示</translation>
  </message>
  <message>
   <source>Distance</source>
   <translation>距离</translation>
  </message>
  <message>
   <source>Distance by day</source>
   <translation>每日距离</translation>
  </message>
  <message>
   <source>Distance from other trips that makes a trip abnormal (lambda)</source>
   <translation>判定行程异常的距离阈值（lambda）</translation>
  </message>
  <message>
   <source>Distance measure</source>
   <translation>距离度量</translation>
  </message>
  <message>
   <source>Distance travelled</source>
   <translation>移动距离</translation>
  </message>
  <message>
   <source>Distance travelled in gaps</source>
   <translation>数据缺口内的行进距离</translation>
  </message>
  <message>
   <source>Distribution of the errors</source>
   <translation>误差分布</translation>
  </message>
  <message>
   <source>Dot</source>
   <translation>圆点</translation>
  </message>
  <message>
   <source>Double-click an object to zoom to it.</source>
   <translation>双击对象可缩放至该对象。</translation>
  </message>
  <message>
   <source>Dropped {count:,} {count:fix|fixes}, from {first} to {last}.</source>
   <translation>已丢弃 {count:,} 个轨迹点，时间从 {first} 到 {last}。</translation>
  </message>
  <message>
   <source>Duration</source>
   <translation>时长</translation>
  </message>
  <message>
   <source>Dwell time</source>
   <translation>停留时长</translation>
  </message>
  <message>
   <source>Dwell time unknown (too few departures observed)</source>
   <translation>停留时长未知（观测到的离开次数过少）</translation>
  </message>
  <message>
   <source>END is {end}, which is before START, {start}. Choose a later end or an earlier start.</source>
   <translation>END 为 {end}，早于 START（{start}）。请选择更晚的结束时间或更早的开始时间。</translation>
  </message>
  <message>
   <source>ETA {time} (80% interval: {earliest} to {latest}).</source>
   <translation>预计到达时间 {time}（80% 区间：{earliest} 至 {latest}）。</translation>
  </message>
  <message>
   <source>Each bar is an encounter. A shared site is one where other objects are stationary too.</source>
   <translation>每个条形是一次相遇。共用地点是指其他对象也在该处静止的地点。</translation>
  </message>
  <message>
   <source>Each bar is the 80% prediction interval of the arrival time, assuming that the object enters the zone.</source>
   <translation>每个条形是在对象进入该区域的前提下，到达时间的 80% 预测区间。</translation>
  </message>
  <message>
   <source>Each chart shows half the mean squared displacement along one axis (the semivariance) against the time between two fixes, as observed (points) and in the fitted model (line). It levels off if the object is range-resident, and keeps rising if it is not.</source>
   <translation>每幅图显示沿一个坐标轴的均方位移的一半（半方差）随两个轨迹点时间间隔的变化，包括观测值（点）和拟合模型（线）。对象定居于活动范围时曲线趋于平稳，否则持续上升。</translation>
  </message>
  <message>
   <source>Each dot in the two charts is a trip. Hover over it to see which one.</source>
   <translation>两幅图中的每个点都是一个行程。将鼠标悬停其上可查看是哪个行程。</translation>
  </message>
  <message>
   <source>Each dot is a trip. Trips to the right of the red line are abnormal, and trips above the blue line are cluster centres. Drag a line to change its threshold.</source>
   <translation>每个点代表一个行程。红线右侧的行程为异常行程，蓝线上方的行程为簇中心。拖动线条可更改相应的阈值。</translation>
  </message>
  <message>
   <source>Each fix is compared with the fixes before and after it, and with the typical speeds of its object. The outliers that are removed are: impossible jumps of one or several fixes; jumps back to an earlier position on the track; the position (0, 0); dates far from all others; coordinates that stayed frozen while the object moved on; and fixes from a second object or data feed with the same id. Rows whose Movebank field 'visible' is false are also removed. By default, the other tools remove the same outliers, so you do not need to run this tool first.

The fields speed_kmh, heading, step_m and step_s describe the movement from the previous fix, so they are NULL at the first fix of a track. Every removed fix is written to 'Rejected points', with the reason.</source>
   <translation>将每个轨迹点与其前后的轨迹点以及该对象的典型速度进行比较。剔除的异常点包括：一个或多个轨迹点的不合理跳变；跳回轨迹上先前位置的点；位置 (0, 0)；远离其他所有日期的日期；对象继续移动而坐标冻结的点；以及使用同一 ID 的第二个对象或数据源的轨迹点。Movebank 字段“visible”为 false 的行也会被剔除。默认情况下，其他工具会剔除同样的异常点，因此无需先运行本工具。

字段 speed_kmh、heading、step_m 和 step_s 描述自上一轨迹点起的移动，因此在轨迹的第一个轨迹点处为 NULL。每个被剔除的轨迹点连同原因都会写入“被剔除的点”。</translation>
  </message>
  <message>
   <source>Each of the object's places has its own colour. The stronger the colour, the more of the time slot was spent there.</source>
   <translation>对象的每个地点各有一种颜色。颜色越深，该时间段内在此度过的时间越多。</translation>
  </message>
  <message>
   <source>Each of these ids seems to be shared by two objects or data feeds, so the fixes of only one of the two were kept: {objects}.</source>
   <translation>以下每个 ID 似乎由两个对象或两个数据源共用，因此只保留了其中之一的轨迹点：{objects}。</translation>
  </message>
  <message>
   <source>Each part of a track is compared with the training data at the same location. The reason for an alert is 'off route', 'wrong way', 'too fast', 'too slow', 'erratic course' (such as a loop, a U-turn or weaving), 'unusual stop', 'silence' (an unusual gap in the record) or 'jump' (an implausible change of position). 'Zones with rules' adds 'speed limit' and 'forbidden zone'. Scores are comparable between reasons: a score of 3 means that about 0.1% of normal trips have an event at least this extreme. Alerts about one situation form an incident. An object that never comes near the training data has 'thin history' in the ranking.

Set 'Current tracks' to score a separate layer, or 'Start of the period to check' to score the later part of the training data. If neither is set, each object is scored against the other objects. Trips in progress can be scored.

For a daily run, choose the day as 'Current tracks', and the same file as 'Saved model to load' and 'Model to save'. The day is scored and then learned. Running the latest day again gives the same alerts and the same model.</source>
   <translation>轨迹的每一部分都与同一位置的训练数据比较。告警原因为 'off route'（偏离路线）、'wrong way'（逆行）、'too fast'（过快）、'too slow'（过慢）、'erratic course'（航迹异常，如绕圈、掉头或蛇行）、'unusual stop'（异常停留）、'silence'（异常的数据缺口）或 'jump'（不合理的位置变化）。“规则区域”会增加 'speed limit'（超速）和 'forbidden zone'（禁入区域）。不同原因的评分可以比较：评分为 3 表示约 0.1% 的正常行程会出现至少如此极端的事件。同一情况的告警构成一个事件组。从未接近训练数据的对象在排名中显示为 'thin history'。

设置“当前轨迹”可对单独的图层评分，设置“待检查时段的起点”可对训练数据的后一部分评分。若两者均未设置，则每个对象与其他对象比较。进行中的行程也可以评分。

每日运行时，请将当天数据选为“当前轨迹”，并将同一文件同时选为要加载的模型和要保存的模型。当天数据先被评分，再被学习。再次运行最近一天会得到相同的告警和相同的模型。</translation>
  </message>
  <message>
   <source>Each place is a hexagon. Unless it has a name, it is labelled with the mean latitude and longitude at which trips start or end in it.</source>
   <translation>每个地点是一个六边形。没有名称的地点以行程在其中起止位置的平均纬度和经度标注。</translation>
  </message>
  <message>
   <source>Each prediction lists up to this number of candidate places, the most likely first.</source>
   <translation>每次预测最多列出这么多个候选地点，可能性最大的排在最前。</translation>
  </message>
  <message>
   <source>Each square is a pair, coloured by its tier (weak, medium or strong). Objects that are often together are adjacent, so a group appears as a patch of coloured squares. Hover over a square to see the pair's strength.</source>
   <translation>每个方块是一个对象对，按等级（弱、中、强）着色。经常共处的对象相邻排列，因此群体呈现为一片着色的方块。将鼠标悬停在方块上可查看关联强度。</translation>
  </message>
  <message>
   <source>Each trip is converted to the sequence of hexagonal H3 cells that it passes through. The method 'stretches' finds long sequences of cells that enough trips follow in order, with a tolerance of one cell, regardless of where those trips start. Nearly identical routes are merged, and each direction of travel is a separate route.

The method 'ps-tree' (Lai et al. 2013) counts whole trips that have exactly the same sequence of cells.</source>
   <translation>每个行程被转换为它所经过的 H3 六边形单元序列。方法“stretches”查找有足够多行程依次经过的较长单元序列，容差为一个单元，且不论这些行程从何处出发。几乎相同的路径会被合并，每个行进方向各为一条路径。

方法“ps-tree”（Lai 等，2013）统计单元序列完全相同的完整行程。</translation>
  </message>
  <message>
   <source>Earliest</source>
   <translation>最早</translation>
  </message>
  <message>
   <source>Effective sample size</source>
   <translation>有效样本量</translation>
  </message>
  <message>
   <source>Elapsed fraction of the trip's duration</source>
   <translation>行程时长已过去的比例</translation>
  </message>
  <message>
   <source>Empty cell</source>
   <translation>空白单元格</translation>
  </message>
  <message>
   <source>Encoding of text files</source>
   <translation>文本文件的编码</translation>
  </message>
  <message>
   <source>Encounter</source>
   <translation>相遇</translation>
  </message>
  <message>
   <source>Encounter distance</source>
   <translation>相遇距离</translation>
  </message>
  <message>
   <source>Encounters</source>
   <translation>相遇</translation>
  </message>
  <message>
   <source>Encounters and co-occurrence</source>
   <translation>相遇与共现</translation>
  </message>
  <message>
   <source>Encounters and groups that are shorter than this duration, in minutes, are omitted. If not set, all encounters are kept, and a group must last for the derived minimum stay duration.</source>
   <translation>短于此时长（分钟）的相遇和群组将被舍弃。若未设置，则保留所有相遇，而群组须持续推算的最小停留时长。</translation>
  </message>
  <message>
   <source>Encounters that are shorter than this interval are missed.</source>
   <translation>短于此间隔的相遇会被遗漏。</translation>
  </message>
  <message>
   <source>Encounters within {distance} in the next {horizon}.</source>
   <translation>未来 {horizon} 内距离不超过 {distance} 的相遇。</translation>
  </message>
  <message>
   <source>End of the period</source>
   <translation>时段结束</translation>
  </message>
  <message>
   <source>Entry and exit times are interpolated, so a zone that is crossed between two fixes also counts as visited. A visit continues through a gap in which the object evidently stayed in the zone, such as while a parked tracker sleeps. The field observed_fraction says how much of each visit was observed. Position noise at the edge of a zone does not split a visit.

If no trip id field is selected, each continuous part of a track gets its own trip id. If no zone layer is selected, H3 hexagons are used as zones.</source>
   <translation>进入和离开时间由插值得到，因此在两个轨迹点之间穿过的区域也计为到访。若有证据表明对象在数据缺口期间留在区域内（例如停车时定位器休眠），到访会延续。字段 observed_fraction 表示每次到访中被观测到的比例。区域边缘的位置噪声不会把一次到访分割开。

若未选择行程 ID 字段，轨迹的每个连续部分都有各自的行程 ID。若未选择区域图层，则以 H3 六边形作为区域。</translation>
  </message>
  <message>
   <source>Entry time field</source>
   <translation>进入时间字段</translation>
  </message>
  <message>
   <source>Erratic course</source>
   <translation>航迹异常</translation>
  </message>
  <message>
   <source>Error</source>
   <translation>误差</translation>
  </message>
  <message>
   <source>Error (m), logarithmic scale</source>
   <translation>误差（米），对数刻度</translation>
  </message>
  <message>
   <source>Error by elapsed fraction of the trip</source>
   <translation>按行程已用时间比例统计的误差</translation>
  </message>
  <message>
   <source>Error greater than {distance}</source>
   <translation>误差大于 {distance}</translation>
  </message>
  <message>
   <source>Error up to {distance}</source>
   <translation>误差不超过 {distance}</translation>
  </message>
  <message>
   <source>Estimated arrival</source>
   <translation>预计到达时间</translation>
  </message>
  <message>
   <source>Estimated {count:,} home {count:range|ranges}.</source>
   <translation>已估计 {count:,} 个活动范围。</translation>
  </message>
  <message>
   <source>Estimates the area in which each object spends its time (its home range), and measures the overlap between the ranges of different objects.</source>
   <translation>估计每个对象度过其时间的区域（活动范围），并计算不同对象的活动范围之间的重叠。</translation>
  </message>
  <message>
   <source>Evaluate next place</source>
   <translation>评估下一位置预测</translation>
  </message>
  <message>
   <source>Evaluate place by time</source>
   <translation>评估按时间预测位置</translation>
  </message>
  <message>
   <source>Evaluate route prediction</source>
   <translation>评估路径预测</translation>
  </message>
  <message>
   <source>Event</source>
   <translation>事件</translation>
  </message>
  <message>
   <source>Events</source>
   <translation>事件数</translation>
  </message>
  <message>
   <source>Events that are less probable than this, from 0 to 1, are not listed.</source>
   <translation>概率低于此值（0 到 1）的事件不予列出。</translation>
  </message>
  <message>
   <source>Every fix has a different id, so no fixes are joined into tracks. Set ID_FIELD to the field that identifies the moving object, not the row.</source>
   <translation>每个轨迹点的 ID 都不同，因此无法连成轨迹。请将 ID_FIELD 设为标识移动对象（而非标识行）的字段。</translation>
  </message>
  <message>
   <source>Every trip ends in the place where it started.</source>
   <translation>每个行程都在其出发的地点结束。</translation>
  </message>
  <message>
   <source>Every visit needs values for `object_ids` and `place_ids`, and a `start` that is not after its `end`. Correct or remove the visits that lack them.</source>
   <translation>每次访问都需要 `object_ids` 和 `place_ids` 的值，且 `start` 不得晚于 `end`。请更正或删除不符合要求的访问。</translation>
  </message>
  <message>
   <source>Exit time field</source>
   <translation>离开时间字段</translation>
  </message>
  <message>
   <source>Expected arrivals</source>
   <translation>预计到达数</translation>
  </message>
  <message>
   <source>Expected arrivals by zone</source>
   <translation>各区域的预计到达数</translation>
  </message>
  <message>
   <source>Explanation</source>
   <translation>说明</translation>
  </message>
  <message>
   <source>Explorer</source>
   <translation>轨迹浏览器</translation>
  </message>
  <message>
   <source>Expression for additional rows to reject</source>
   <translation>用于额外剔除行的表达式</translation>
  </message>
  <message>
   <source>Extent of the outage</source>
   <translation>中断的范围</translation>
  </message>
  <message>
   <source>Extrapolated from current motion</source>
   <translation>根据当前运动外推</translation>
  </message>
  <message>
   <source>FORBIDDEN_FIELD contains '{value}'. Use true, yes or 1 for a forbidden zone, and false, no, 0 or an empty value for any other.</source>
   <translation>FORBIDDEN_FIELD 包含“{value}”。禁入区域请使用 true、yes 或 1，其他区域请使用 false、no、0 或空值。</translation>
  </message>
  <message>
   <source>Fallback (no training data for this object and time slot)</source>
   <translation>后备预测（该对象在此时段无训练数据）</translation>
  </message>
  <message>
   <source>False warnings per hour</source>
   <translation>每小时误报数</translation>
  </message>
  <message>
   <source>Field with the true class of each trip</source>
   <translation>各行程真实类别所在的字段</translation>
  </message>
  <message>
   <source>Fields</source>
   <translation>字段</translation>
  </message>
  <message>
   <source>Fields to keep</source>
   <translation>要保留的字段</translation>
  </message>
  <message>
   <source>Files</source>
   <translation>文件</translation>
  </message>
  <message>
   <source>Find encounters</source>
   <translation>查找相遇</translation>
  </message>
  <message>
   <source>Find patterns for each object separately</source>
   <translation>分别查找每个对象的模式</translation>
  </message>
  <message>
   <source>Finds the most similar input trips for each input trip, or for each trip of a query layer.</source>
   <translation>为每个输入行程（或查询图层中的每个行程）查找最相似的输入行程。</translation>
  </message>
  <message>
   <source>Finds the pairs of objects that were together on each day, and ranks the pairs by the strength of their association. It runs 'Daily co-occurrence' and then 'Rank pairs'.</source>
   <translation>找出每天共现的对象对，并按关联强度排名。依次运行“每日关联共现”和“目标对排序”。</translation>
  </message>
  <message>
   <source>Finds the periods in which each object was stationary (stays), and groups nearby stays into places.</source>
   <translation>查找每个对象处于静止状态的时段（停留），并将邻近的停留归并为地点。</translation>
  </message>
  <message>
   <source>Finds the periods in which two objects were close together (encounters), the pairs that meet more than expected by chance, and the groups that stay together.</source>
   <translation>查找两个对象彼此邻近的时段（相遇）、相遇多于随机预期的对象对，以及保持在一起的群组。</translation>
  </message>
  <message>
   <source>Finds the routes that many trips follow, such as ferry lanes, shipping channels, roads and airways.</source>
   <translation>查找许多行程共同经过的路径，如渡轮航线、航道、道路和空中航路。</translation>
  </message>
  <message>
   <source>Finds the sequences of places that each object repeatedly visits in the same order.</source>
   <translation>查找每个对象反复按相同顺序到访的地点序列。</translation>
  </message>
  <message>
   <source>Finds what each object was doing at each fix, such as resting, foraging, fishing or travelling, and totals the time in each state by day.</source>
   <translation>识别每个对象在每个轨迹点的活动，如休息、觅食、捕鱼或行进，并按天汇总各状态的时间。</translation>
  </message>
  <message>
   <source>First departure</source>
   <translation>首次出发</translation>
  </message>
  <message>
   <source>Fixes</source>
   <translation>轨迹点</translation>
  </message>
  <message>
   <source>Fixes are removed until the speed between consecutive fixes nowhere exceeds this value, in km/h. If not set, a jump is an outlier only if it is much faster than both the object's typical speeds and the movement just before and after it.</source>
   <translation>剔除轨迹点，直至相邻轨迹点之间的速度均不超过此值 (km/h)。若未设置，仅当跳变的速度远高于该对象的典型速度及其前后的移动速度时，才视为异常点。</translation>
  </message>
  <message>
   <source>Flows</source>
   <translation>流向</translation>
  </message>
  <message>
   <source>Follow the rows that another program appends to this GeoPackage, CSV file or PostGIS table, and list the predicted encounters, the arrivals and the alerts.</source>
   <translation>持续读取其他程序追加到此 GeoPackage、CSV 文件或 PostGIS 表的行，并列出预测的相遇、到达以及告警。</translation>
  </message>
  <message>
   <source>Follows past trips that began in the same way (Lai et al. 2013).</source>
   <translation>沿用起始部分相同的历史行程（Lai et al. 2013）。</translation>
  </message>
  <message>
   <source>For arrivals, select zones in the tab 'Settings'.</source>
   <translation>如需预测到达，请在“设置”选项卡中选择区域。</translation>
  </message>
  <message>
   <source>For both objects of each pair, the most probable path to their encounter.</source>
   <translation>每一对中两个对象通往相遇的最可能路径。</translation>
  </message>
  <message>
   <source>For comparison with Li et al. (2014), which ranks two lists of places. Its predicted list has the places that the object has already reached from the trip's origin, and its recommended list has the others.</source>
   <translation>用于与 Li 等（2014）对比，该文对两个地点列表分别排序：预测列表包含对象已从本次行程起点到达过的地点，推荐列表包含其余地点。</translation>
  </message>
  <message>
   <source>For each object, the output lists the sampling interval, the gaps, the number of skipped rows by reason, the position noise, the speeds and the distance travelled, and divides its time into moving, stationary and unknown. It also lists the maximum gap, maximum speed, stay radius and minimum stay duration that the other tools derive for that object by default.

The report adds outages of the data feed, the distance travelled on each day and the activity in each hour of the day. It ends with the analyses for which the data is suitable, and those for which it is not.</source>
   <translation>输出列出每个对象的采样间隔、数据缺口、按原因统计的跳过行数、位置噪声、速度和行驶距离，并把其时间分为移动、静止和未知。还列出其他工具默认为该对象推导的最大数据缺口、最大速度、停留半径和最短停留时长。

报告另外给出数据源中断、每天的行驶距离以及一天中各小时的活动情况，最后列出数据适合和不适合的分析。</translation>
  </message>
  <message>
   <source>For each predicted arrival, the object's most probable path to the zone.</source>
   <translation>每次预测的到达中，对象通往该区域的最可能路径。</translation>
  </message>
  <message>
   <source>For each test case and method, a line from the predicted position to the true position.</source>
   <translation>每个测试样本和每种方法一条线，从预测位置连到真实位置。</translation>
  </message>
  <message>
   <source>For each test case, the lower error rate of the two lists of places. This choice requires the true destination, so it overstates the accuracy of every method.</source>
   <translation>对每个测试样本，取两个地点列表中较低的误差率。这一选择需要已知真实终点，因此会高估每种方法的准确度。</translation>
  </message>
  <message>
   <source>For later updates, the GeoPackage also holds the objects' last {count:,} {count:fix|fixes}. To share the layer without them, export it to another file.</source>
   <translation>为便于以后更新，该 GeoPackage 还保存了各对象最后的 {count:,} 个轨迹点。要在不含这些点的情况下共享图层，请将其导出到另一个文件。</translation>
  </message>
  <message>
   <source>For {count:,} of {total:,} {total:object|objects}, {fraction:.0%} of the distance is covered in gaps. These gaps typically last {time}.</source>
   <translation>{total:,} 个对象中有 {count:,} 个，其 {fraction:.0%} 的距离位于数据缺口中。这些缺口通常持续 {time}。</translation>
  </message>
  <message>
   <source>For {count:,} of {total:,} {total:object|objects}, {fraction:.0%} of the time is in gaps in which the object may have moved. These gaps typically last {time}.</source>
   <translation>{total:,} 个对象中有 {count:,} 个，其 {fraction:.0%} 的时间处于对象可能已移动的数据缺口中。这些缺口通常持续 {time}。</translation>
  </message>
  <message>
   <source>For {count:,} {count:object|objects}, most of the track could not be scored, because there is too little training data nearby.</source>
   <translation>有 {count:,} 个对象的大部分轨迹因附近训练数据太少而无法评分。</translation>
  </message>
  <message>
   <source>Forbidden zone</source>
   <translation>禁入区域</translation>
  </message>
  <message>
   <source>Forbidden zone field</source>
   <translation>禁入区域字段</translation>
  </message>
  <message>
   <source>Forbidden zones: {forbidden:,}. Zones with a speed limit: {limited:,}.</source>
   <translation>禁入区域：{forbidden:,} 个。限速区域：{limited:,} 个。</translation>
  </message>
  <message>
   <source>Forecast</source>
   <translation>预测</translation>
  </message>
  <message>
   <source>Forecast horizon</source>
   <translation>预测时长</translation>
  </message>
  <message>
   <source>Found {count:,} {count:call|calls}, of which {incomplete:,} {incomplete:is|are} incomplete.</source>
   <translation>找到 {count:,} 次挂靠，其中 {incomplete:,} 次不完整。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:cluster|clusters} and {abnormal:,} abnormal {abnormal:trip|trips}.</source>
   <translation>找到 {count:,} 个簇和 {abnormal:,} 个异常行程。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:crossing|crossings}. {ignored:,} other {ignored:pass over a gate was|passes over a gate were} not counted, because the object only moved back and forth within the margin.</source>
   <translation>找到 {count:,} 次穿越。另有 {ignored:,} 次越过断面未被计入，因为对象只是在容差距离内来回移动。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:encounter|encounters}, including {moving:,} in which the objects travelled together.</source>
   <translation>找到 {count:,} 次相遇，其中 {moving:,} 次为对象同行。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:flow|flows}. {gaps:,} {gaps:move was|moves were} not counted, because the time between the two visits exceeds the maximum gap.</source>
   <translation>找到 {count:,} 个流向。有 {gaps:,} 次移动未被计入，因为两次到访之间的时间超过了最大数据缺口。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:group|groups}.</source>
   <translation>找到 {count:,} 个群组。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:pair|pairs} in a period of {days:,} {days:day|days}.</source>
   <translation>在 {days:,} 天的时段内找到 {count:,} 个对象对。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:pattern|patterns}.</source>
   <translation>找到 {count:,} 个模式。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:place|places}. The start or end of {incomplete:,} {incomplete:visit|visits} was not recorded; the dwell times are corrected for this.</source>
   <translation>找到 {count:,} 个地点。有 {incomplete:,} 次到访的开始或结束时刻未被记录；停留时长已据此校正。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:place|places}. The visits have no durations, so dwell times cannot be computed.</source>
   <translation>找到 {count:,} 个地点。到访没有持续时间，因此无法计算停留时长。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:route|routes} followed by at least {min_count:,} {min_count:trip|trips}.</source>
   <translation>找到 {count:,} 条至少有 {min_count:,} 个行程经过的路径。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:trip|trips}.</source>
   <translation>找到 {count:,} 个行程。</translation>
  </message>
  <message>
   <source>Found {count:,} {count:visit|visits}.</source>
   <translation>找到 {count:,} 次到访。</translation>
  </message>
  <message>
   <source>Found {stays:,} {stays:stay|stays} at {places:,} {places:place|places}.</source>
   <translation>找到 {stays:,} 次停留，分布于 {places:,} 个地点。</translation>
  </message>
  <message>
   <source>Fraction of dwell time at night</source>
   <translation>夜间停留时长占比</translation>
  </message>
  <message>
   <source>Fraction of each trip completed at the time of prediction</source>
   <translation>预测时每个行程已完成的比例</translation>
  </message>
  <message>
   <source>Fraction of intervals</source>
   <translation>间隔所占比例</translation>
  </message>
  <message>
   <source>Fraction of normal trips that may raise an alert</source>
   <translation>可触发告警的正常行程比例</translation>
  </message>
  <message>
   <source>Fraction of test cases</source>
   <translation>测试样本的比例</translation>
  </message>
  <message>
   <source>Fraction of time</source>
   <translation>时间比例</translation>
  </message>
  <message>
   <source>Frequent routes</source>
   <translation>频繁路径</translation>
  </message>
  <message>
   <source>Frequent sequences</source>
   <translation>频繁序列</translation>
  </message>
  <message>
   <source>Fri</source>
   <translation>周五</translation>
  </message>
  <message>
   <source>From 0 to 1. It is higher for more days together, more time together and a smaller distance.</source>
   <translation>取值 0 到 1。共处天数越多、共处时间越长、距离越小，该值越高。</translation>
  </message>
  <message>
   <source>From points to behaviours and anomalies</source>
   <translation>从轨迹点到行为模式与异常</translation>
  </message>
  <message>
   <source>From points to habitual rounds</source>
   <translation>从轨迹点到惯常地点序列</translation>
  </message>
  <message>
   <source>From points to ranked companions</source>
   <translation>从轨迹点到伴随对象排名</translation>
  </message>
  <message>
   <source>From {start} to {end}, {objects:,} {objects:object|objects} made {calls:,} {calls:call|calls}, of which {complete:,} {complete:was|were} observed from arrival to departure. {waits:,} {waits:call includes|calls include} a wait.</source>
   <translation>从 {start} 到 {end}，{objects:,} 个对象共挂靠 {calls:,} 次，其中 {complete:,} 次从到达到离开均有观测。{waits:,} 次挂靠包含等待。</translation>
  </message>
  <message>
   <source>GDAL finds no points, no table, and no lines with times in it. If it is from a GPS logger, convert it to GPX with GPSBabel, and import that file.</source>
   <translation>GDAL 在其中找不到点、表或带时间的线。如果它来自 GPS 记录仪，请用 GPSBabel 将其转换为 GPX 后再导入。</translation>
  </message>
  <message>
   <source>Gamma</source>
   <translation>γ</translation>
  </message>
  <message>
   <source>Gap in the record</source>
   <translation>数据缺口</translation>
  </message>
  <message>
   <source>Gaps</source>
   <translation>数据缺口</translation>
  </message>
  <message>
   <source>Gate crossings</source>
   <translation>断面穿越</translation>
  </message>
  <message>
   <source>Gate name field</source>
   <translation>断面名称字段</translation>
  </message>
  <message>
   <source>Gates</source>
   <translation>断面</translation>
  </message>
  <message>
   <source>Generates synthetic tracks with ground-truth labels, for trying out the tools and for reproducing published experiments.</source>
   <translation>生成带有真值标签的合成轨迹，用于试用各工具和复现已发表的实验。</translation>
  </message>
  <message>
   <source>GeoPackage to update</source>
   <translation>要更新的 GeoPackage</translation>
  </message>
  <message>
   <source>Go to the latest fix. With Live on, the time cursor then follows new fixes.</source>
   <translation>转到最新的轨迹点。开启“实时”后，时间游标随后会跟随新的轨迹点。</translation>
  </message>
  <message>
   <source>Grey lines</source>
   <translation>灰线</translation>
  </message>
  <message>
   <source>Grouping field (one range per value)</source>
   <translation>分组字段（每个取值一个活动范围）</translation>
  </message>
  <message>
   <source>Groups</source>
   <translation>群组</translation>
  </message>
  <message>
   <source>Groups similar trips into clusters, selects one trip as the centre of each cluster, and flags the trips that fit no cluster as abnormal.</source>
   <translation>将相似的行程聚为簇，为每个簇选出一个行程作为簇中心，并将不属于任何簇的行程标记为异常。</translation>
  </message>
  <message>
   <source>H3 hexagons are defined on the Earth, but `space` specifies planar coordinates. Use tracks with geographic coordinates, or a method that does not use hexagons.</source>
   <translation>H3 六边形定义在地球表面，但 `space` 指定的是平面坐标。请使用地理坐标的轨迹，或改用不依赖六边形的方法。</translation>
  </message>
  <message>
   <source>H3,hexagon,grid,heat map,aggregate</source>
   <translation>H3,六边形,网格,热力图,聚合</translation>
  </message>
  <message>
   <source>H3,hexagon,lane,corridor,pattern,PS-Tree</source>
   <translation>H3,六边形,航道,通道,模式,PS-Tree</translation>
  </message>
  <message>
   <source>HTML files (*.html)</source>
   <translation>HTML 文件 (*.html)</translation>
  </message>
  <message>
   <source>Height field</source>
   <translation>高度字段</translation>
  </message>
  <message>
   <source>Heights are ignored, although they vary by more than the encounter distance. To measure distances in 3-D, turn on USE_Z.</source>
   <translation>高度被忽略，但其变化幅度超过了相遇距离。要按三维计算距离，请启用 USE_Z。</translation>
  </message>
  <message>
   <source>Hexagon resolution (H3)</source>
   <translation>六边形分辨率（H3）</translation>
  </message>
  <message>
   <source>Hidden Markov model</source>
   <translation>隐马尔可夫模型</translation>
  </message>
  <message>
   <source>High use</source>
   <translation>使用程度高</translation>
  </message>
  <message>
   <source>Higher is better in the first three metrics, and lower in the last three.</source>
   <translation>前三项指标越高越好，后三项越低越好。</translation>
  </message>
  <message>
   <source>Higher use</source>
   <translation>使用程度更高</translation>
  </message>
  <message>
   <source>Highest anomaly score</source>
   <translation>最高异常评分</translation>
  </message>
  <message>
   <source>Highest gamma values</source>
   <translation>最高的 gamma 值</translation>
  </message>
  <message>
   <source>Highest use</source>
   <translation>使用程度最高</translation>
  </message>
  <message>
   <source>Highest-ranked pairs</source>
   <translation>排名最高的对象对</translation>
  </message>
  <message>
   <source>Highest-scoring incidents</source>
   <translation>评分最高的事件组</translation>
  </message>
  <message>
   <source>Home range levels (fractions of time)</source>
   <translation>家域水平（时间比例）</translation>
  </message>
  <message>
   <source>Home ranges</source>
   <translation>活动范围</translation>
  </message>
  <message>
   <source>Horizon</source>
   <translation>预测时长</translation>
  </message>
  <message>
   <source>Hour of the day ({zone})</source>
   <translation>一天中的小时（{zone}）</translation>
  </message>
  <message>
   <source>How far ahead to predict, in minutes after the prediction time. If not set, it is about a third of the median trip duration, and at least two sampling intervals.</source>
   <translation>从预测时刻起向后预测多长时间，单位为分钟。若未设置，则约为行程时长中位数的三分之一，且至少为两个采样间隔。</translation>
  </message>
  <message>
   <source>How much of 'Distance travelled' was not recorded. Across each gap in a trip, the straight line between the fixes before and after it is counted, so the true distance may be longer. Other gaps add no distance.</source>
   <translation>“行驶距离”中未被记录的部分。行程中的每个数据缺口按其前后两个轨迹点之间的直线计算，因此实际距离可能更长。其他数据缺口不计距离。</translation>
  </message>
  <message>
   <source>How often the destination is predicted correctly as the trip progresses.</source>
   <translation>随着行程推进，终点被正确预测的比例。</translation>
  </message>
  <message>
   <source>How often the events that 'auto' predicted did occur. Points on the dashed line are correct probabilities.</source>
   <translation>'auto' 预测的事件实际发生的频率。位于虚线上的点表示概率准确。</translation>
  </message>
  <message>
   <source>How often the first-ranked place is the object's main place in the time slot. A prediction of 'roaming' (at no frequent place) counts as wrong. Larger places raise the accuracy without being more precise, so compare the errors too.</source>
   <translation>排名第一的地点是对象在该时间段的主要地点的比例。预测为“roaming”（不在任何常去地点）计为错误。地点越大准确率越高，但并不更精确，因此请同时比较误差。</translation>
  </message>
  <message>
   <source>How often the hexagon that the object enters next is predicted. Higher is better.</source>
   <translation>正确预测对象接下来进入的六边形的比例。越高越好。</translation>
  </message>
  <message>
   <source>How often the true arrival is within the predicted interval</source>
   <translation>真实到达时间落在预测区间内的频率</translation>
  </message>
  <message>
   <source>How often the true position is within the error radius</source>
   <translation>真实位置落在误差半径内的频率</translation>
  </message>
  <message>
   <source>How places are ranked. 'auto' learns the ranking from the training data. 'markov' uses the object's last place, 'ppm-c' its last few places, and 'lp-mt' its last place and the trip in progress.</source>
   <translation>地点的排序方式。“auto”从训练数据中学习排序。“markov”依据对象的上一个地点，“ppm-c”依据其最近几个地点，“lp-mt”依据其上一个地点和进行中的行程。</translation>
  </message>
  <message>
   <source>How routes are predicted. 'auto' combines similar past trips with the current motion. 'ps-tree' follows past trips that began in the same way. 'straight' extrapolates the current speed and direction.</source>
   <translation>路径的预测方式。“auto”将相似的以往行程与当前运动相结合。“ps-tree”沿开头相同的以往行程进行预测。“straight”按当前速度和方向外推。</translation>
  </message>
  <message>
   <source>How stays are grouped into places. 'auto' clusters nearby stays, and fits each place's outline to them. 'grid' uses square cells, as in Li et al. (2014).</source>
   <translation>将停留归并为地点的方式。“auto”对邻近的停留聚类，并据此拟合各地点的轮廓。“grid”按 Li 等（2014）的方法使用方形网格。</translation>
  </message>
  <message>
   <source>How strongly the method 'lp-mt' favours places that are near the trip in progress. 0 ignores distance.</source>
   <translation>“lp-mt”方法的运动趋势中，靠近进行中的行程的地点所获的权重。0 表示不考虑距离。</translation>
  </message>
  <message>
   <source>How strongly the method 'lp-mt' favours places that the object is heading towards. 0 ignores direction.</source>
   <translation>“lp-mt”方法的运动趋势中，位于对象行进方向上的地点所获的权重。0 表示不考虑方向。</translation>
  </message>
  <message>
   <source>How tightly the turning angles are concentrated around their mean. At 0, all directions are equally likely.</source>
   <translation>转角在其均值附近的集中程度。为 0 时，各方向的可能性相同。</translation>
  </message>
  <message>
   <source>How to read the maps and timelines</source>
   <translation>地图与时间线说明</translation>
  </message>
  <message>
   <source>How tracks are sampled for comparison. 'auto' interpolates between fixes, and treats the track that ends first as remaining at its last position. 'sttca' is the published spatio-temporal trajectory clustering algorithm: it uses the recorded fixes, and only until the shorter track ends.</source>
   <translation>比较轨迹时的采样方式。“auto”在轨迹点之间插值，并将先结束的轨迹视为停在其终点。“sttca”是已发表的时空轨迹聚类算法：它使用原始轨迹点，且只比较到较短的轨迹结束为止。</translation>
  </message>
  <message>
   <source>How well the method ranks true events first, at any threshold. The best is 1.</source>
   <translation>在任意阈值下，该方法把真实事件排在前面的程度。最佳值为 1。</translation>
  </message>
  <message>
   <source>ID_FIELD is not set, but the layer contains several objects, which the field '{field}' identifies. Select that field as ID_FIELD.</source>
   <translation>未设置 ID_FIELD ，但图层包含多个对象，可由字段“{field}”区分。请选择该字段作为 ID_FIELD 。</translation>
  </message>
  <message>
   <source>Id field</source>
   <translation>ID 字段</translation>
  </message>
  <message>
   <source>If both objects have heights, an encounter also requires their height difference to be within this distance.</source>
   <translation>若两个对象都有高度，则其高度差也必须在此距离以内才算相遇。</translation>
  </message>
  <message>
   <source>If checked, a trip ends where the object begins a stay, and the next trip starts where it leaves. Ignored if a trip id field is selected.</source>
   <translation>若勾选，行程在对象开始停留处结束，下一行程在其离开处开始。若选择了行程 ID 字段，则忽略此项。</translation>
  </message>
  <message>
   <source>If checked, a trip that continues past midnight in the local time zone is split into one trip for each day.</source>
   <translation>若勾选，跨越本地时区午夜的行程将按天切分为多个行程。</translation>
  </message>
  <message>
   <source>If checked, each trip is scored only on the part travelled so far, so it is not abnormal merely because it is incomplete.</source>
   <translation>若勾选，则仅根据每个行程已走过的部分评分，因此行程不会仅因尚未完成而被判为异常。</translation>
  </message>
  <message>
   <source>If checked, one range is estimated from all fixes of an object. Use it to map a migration corridor, or if the record ends in a den or on a nest.</source>
   <translation>若勾选，则用对象的全部轨迹点估计一个活动范围。适用于绘制迁徙廊道，或记录结束于洞穴或巢中的情形。</translation>
  </message>
  <message>
   <source>If checked, two objects that were active on the same day but were not together also get a row, with the value 1 in the field 'kind'. The number of these rows grows with the square of the number of objects.</source>
   <translation>若勾选，同一天活动但未共处的两个对象也有一行，其字段“kind”的值为 1。这些行的数量随对象数的平方增长。</translation>
  </message>
  <message>
   <source>If set, the warnings of 'Predict encounters' are evaluated too, for this distance in metres. If not set, they are evaluated only if the table of warnings is requested, with a distance that is derived from the training data.</source>
   <translation>若设置，还会按此距离（米）评估“预测相遇”的预警。若未设置，仅在请求预警表时才评估，距离由训练数据推导。</translation>
  </message>
  <message>
   <source>If the fixes have heights, two objects must also be within this many metres vertically. The default is less than the 1,000 feet between flight levels. To ignore heights, enter a distance that exceeds all of them.</source>
   <translation>如果轨迹点带有高度，两个对象的垂直距离也必须在此米数以内。默认值小于飞行高度层之间的 1,000 英尺。若要忽略高度，请输入大于所有高度的距离。</translation>
  </message>
  <message>
   <source>If there are more test cases than this, an evenly spaced sample of them is evaluated. A test case with a very long track counts as several, so the sample can be smaller.</source>
   <translation>测试样本多于此数时，从中等间隔抽样进行评估。轨迹很长的测试样本按多个计，因此抽取的样本可能更少。</translation>
  </message>
  <message>
   <source>If ticked, all input fixes are saved beside the output, in a file ending in .fixes.npz. Later updates then give the same result as one run on all the data, however the data is divided or ordered. That file contains the full tracks. If the previous result already has such a file, it is written even when this is not ticked.</source>
   <translation>勾选后，所有输入轨迹点将保存到输出旁以 .fixes.npz 结尾的文件中。此后无论数据如何分批、顺序如何，更新的结果都与对全部数据运行一次相同。该文件包含完整的轨迹。如果先前结果已有此类文件，即使未勾选也会写出。</translation>
  </message>
  <message>
   <source>If ticked, tracks that follow the same route in opposite directions count as similar.</source>
   <translation>勾选后，沿同一路线反向行进的轨迹也视为相似。</translation>
  </message>
  <message>
   <source>If unchecked, the sequences of all objects are pooled, which gives the patterns of the whole fleet.</source>
   <translation>若不勾选，则合并所有对象的序列，得到全体对象的模式。</translation>
  </message>
  <message>
   <source>Ignore the direction of travel</source>
   <translation>忽略行进方向</translation>
  </message>
  <message>
   <source>Import tracks</source>
   <translation>导入轨迹</translation>
  </message>
  <message>
   <source>Imported tracks</source>
   <translation>导入的轨迹</translation>
  </message>
  <message>
   <source>Imported {fix_count:,} {fix_count:fix|fixes} of {object_count:,} {object_count:object|objects}.</source>
   <translation>已导入 {object_count:,} 个对象的 {fix_count:,} 个轨迹点。</translation>
  </message>
  <message>
   <source>In a period of {days:,} {days:day|days}, {strong:,} {strong:pair has|pairs have} a strong co-occurrence, {medium:,} a medium one and {weak:,} a weak one.</source>
   <translation>在 {days:,} 天的时段内，共现强的有 {strong:,} 对，中等的有 {medium:,} 对，弱的有 {weak:,} 对。</translation>
  </message>
  <message>
   <source>In a terminal, run: {command} Then restart QGIS.</source>
   <translation>请在终端中运行：{command} 然后重启 QGIS。</translation>
  </message>
  <message>
   <source>In each state, the speed of a step is zero or has a gamma distribution, and the turning angle has a von Mises distribution.</source>
   <translation>在每个状态中，一步的速度为零或服从伽马分布，转角服从冯·米塞斯分布。</translation>
  </message>
  <message>
   <source>In the OSGeo4W Shell, run: {command} Then restart QGIS.</source>
   <translation>请在 OSGeo4W Shell 中运行：{command} 然后重启 QGIS。</translation>
  </message>
  <message>
   <source>In the report and in explanation texts, show knots instead of km/h, and nautical miles (NM) instead of kilometres. Short distances and settings stay in metres, and the numeric fields of the output layers do not change.</source>
   <translation>在报告和说明文字中，以节代替 km/h，以海里代替千米。较短的距离和各项设置仍以米为单位，输出图层的数值字段不变。</translation>
  </message>
  <message>
   <source>Incident</source>
   <translation>事件组</translation>
  </message>
  <message>
   <source>Incidents</source>
   <translation>事件组</translation>
  </message>
  <message>
   <source>Include pairs that were active on the same day but not together</source>
   <translation>包含同一天活动但未共现的对象对</translation>
  </message>
  <message>
   <source>Incomplete calls</source>
   <translation>不完整的挂靠</translation>
  </message>
  <message>
   <source>Incomplete visits</source>
   <translation>不完整的到访</translation>
  </message>
  <message>
   <source>Input fields to copy to each output that has an object id. A row that consists of fixes, such as a trip, gets the values of its first fix. Any other row gets those of the object's first fix. If not set, no additional fields are copied.</source>
   <translation>要复制到每个带对象标识的输出中的输入字段。由轨迹点组成的行（如行程）取其第一个轨迹点的值，其他行取该对象第一个轨迹点的值。若未设置，则不复制额外字段。</translation>
  </message>
  <message>
   <source>Input time zone</source>
   <translation>输入数据的时区</translation>
  </message>
  <message>
   <source>Install the current QGIS release from qgis.org, which includes {package}.</source>
   <translation>请安装 qgis.org 上的当前 QGIS 版本，其中已包含 {package}。</translation>
  </message>
  <message>
   <source>Install the plugin qpip (Plugins &gt; Manage and Install Plugins), and let it install {package}. Then restart QGIS.</source>
   <translation>请安装 qpip 插件（插件 &gt; 管理并安装插件），由它安装 {package}，然后重启 QGIS。</translation>
  </message>
  <message>
   <source>Intermediate error</source>
   <translation>中等误差</translation>
  </message>
  <message>
   <source>Interpolates tracks at a regular interval, smooths their position noise, or simplifies them to fewer fixes.</source>
   <translation>按固定间隔对轨迹插值、平滑其位置噪声，或将其简化为更少的轨迹点。</translation>
  </message>
  <message>
   <source>Invalid `weights`: the weights of days, duration and distance are {weights}. Use three numbers that are not negative, with at least one greater than 0.</source>
   <translation>`weights` 无效：天数、时长和距离的权重为 {weights}。请使用三个非负数，且至少有一个大于 0。</translation>
  </message>
  <message>
   <source>It is in the format of a GPS logger, such as NMEA or IGC. Convert it to GPX with GPSBabel, and import that file.</source>
   <translation>它是 GPS 记录仪的格式，例如 NMEA 或 IGC。请用 GPSBabel 将其转换为 GPX 后再导入。</translation>
  </message>
  <message>
   <source>It is not UTF-8 text. Save it as UTF-8, or set `encoding`, for example to utf-16.</source>
   <translation>它不是 UTF-8 文本。请另存为 UTF-8，或设置 `encoding`，例如 utf-16。</translation>
  </message>
  <message>
   <source>It reads CSV files, workbooks, GPX, KML, GeoJSON, OGC Moving Features JSON, and point layers such as a GeoPackage. The columns are detected from their names and values. The exports of Movebank, Argos, Vectronic, Lotek, MarineCadastre, the Danish Maritime Authority, OpenSky and Flightradar24 are recognised, with their units.

The log says what was detected, and each choice can be overridden. If no column identifies the objects, each file's name is an object id.

Rows without an id, a time or a position are skipped and counted, as are duplicates. Outliers are kept, because every other tool removes them.</source>
   <translation>可读取 CSV 文件、工作簿、GPX、KML、GeoJSON、OGC Moving Features JSON，以及 GeoPackage 等点图层。各列根据名称和取值自动识别。可识别 Movebank、Argos、Vectronic、Lotek、MarineCadastre、丹麦海事局、OpenSky 和 Flightradar24 的导出文件及其单位。

日志会列出识别结果，每一项都可以手动指定。如果没有列可以标识对象，则以每个文件的名称作为对象 ID。

缺少 ID、时间或位置的行以及重复行会被跳过并计数。异常点会保留，因为其他工具都会将其剔除。</translation>
  </message>
  <message>
   <source>Its XML is invalid at line {line}: {reason}</source>
   <translation>其 XML 在第 {line} 行无效：{reason}</translation>
  </message>
  <message>
   <source>Its median dwell time is {duration}.</source>
   <translation>其停留时长中位数为 {duration}。</translation>
  </message>
  <message>
   <source>KEEP_FIXES is on, but OUTPUT is a database table or a layer to append to, so no file can be stored beside it. Save to a file such as a GeoPackage, or turn the option off.</source>
   <translation>已启用KEEP_FIXES，但OUTPUT是数据库表或要追加到的图层，无法在其旁保存文件。请保存为 GeoPackage 等文件，或关闭此选项。</translation>
  </message>
  <message>
   <source>KEEP_FIXES is on, but PREVIOUS has no file ending in .fixes.npz beside it, so its earlier fixes cannot be stored. Restore that file, turn the option off, or run on all tracks without a previous result.</source>
   <translation>已启用KEEP_FIXES，但PREVIOUS旁没有以 .fixes.npz 结尾的文件，因此无法保存其先前的轨迹点。请恢复该文件、关闭此选项，或不使用先前结果而对全部轨迹运行。</translation>
  </message>
  <message>
   <source>Keep migrations, excursions and a final stationary period</source>
   <translation>保留迁徙、远行和最后的静止时段</translation>
  </message>
  <message>
   <source>LOCAL_ZONE is empty. Set it to the time zone where the objects are, such as America/New_York, +08:00 or UTC, so that the time slots fall at the correct local hours.</source>
   <translation>LOCAL_ZONE为空。请将其设为对象所在地的时区，例如 America/New_York、+08:00 或 UTC，使时间段对应正确的当地时间。</translation>
  </message>
  <message>
   <source>Label</source>
   <translation>标签</translation>
  </message>
  <message>
   <source>Label field</source>
   <translation>标签字段</translation>
  </message>
  <message>
   <source>Labelled fixes</source>
   <translation>有标签的轨迹点</translation>
  </message>
  <message>
   <source>Lambda</source>
   <translation>Lambda</translation>
  </message>
  <message>
   <source>Lambda (abnormal above {threshold})</source>
   <translation>λ（超过 {threshold} 为异常）</translation>
  </message>
  <message>
   <source>Lambda (m)</source>
   <translation>Lambda（米）</translation>
  </message>
  <message>
   <source>Land</source>
   <translation>陆地</translation>
  </message>
  <message>
   <source>Largest errors of 'auto'</source>
   <translation>“auto”的最大误差</translation>
  </message>
  <message>
   <source>Largest flows</source>
   <translation>最大的流</translation>
  </message>
  <message>
   <source>Largest third</source>
   <translation>最大的三分之一</translation>
  </message>
  <message>
   <source>Last arrival</source>
   <translation>最后到达</translation>
  </message>
  <message>
   <source>Latest</source>
   <translation>最晚</translation>
  </message>
  <message>
   <source>Latitude or Y field</source>
   <translation>纬度或 Y 字段</translation>
  </message>
  <message>
   <source>Lead time</source>
   <translation>领先时间</translation>
  </message>
  <message>
   <source>Leader</source>
   <translation>领先者</translation>
  </message>
  <message>
   <source>Learns where each object usually is in each time slot of the day.</source>
   <translation>学习每个对象在一天中各时段通常所在的位置。</translation>
  </message>
  <message>
   <source>Left to right</source>
   <translation>从左向右</translation>
  </message>
  <message>
   <source>Length of the aggregation periods</source>
   <translation>汇总时段的长度</translation>
  </message>
  <message>
   <source>Less probable</source>
   <translation>概率较低</translation>
  </message>
  <message>
   <source>Lines along the most likely routes of each current track, ranked by probability.</source>
   <translation>每条当前轨迹最可能的后续路径的线，按概率排序。</translation>
  </message>
  <message>
   <source>Lines that connect each object's most likely places in the order of the time slots.</source>
   <translation>按时段顺序连接每个对象最可能所在地点的线。</translation>
  </message>
  <message>
   <source>Lists and counts the crossings of lines that you provide (gates), with the object, time, direction and speed of each crossing.</source>
   <translation>列出并统计对您提供的线（断面）的穿越，给出每次穿越的对象、时间、方向和速度。</translation>
  </message>
  <message>
   <source>Lists each call at a port, depot or customer site, with its arrival, wait at anchor, berth, time at berth and departure.</source>
   <translation>列出在港口、场站或客户地点的每次挂靠，包括到达、锚地等待、泊位、在泊时间和离开。</translation>
  </message>
  <message>
   <source>Lists when each object entered and left each zone of a polygon layer, or each cell of a hexagonal grid.</source>
   <translation>列出每个对象进入和离开面图层中各区域或六边形网格中各单元的时间。</translation>
  </message>
  <message>
   <source>Live</source>
   <translation>实时</translation>
  </message>
  <message>
   <source>Live cannot recognize the new rows of '{layer}'. Give its table an integer primary key that increases with each row.</source>
   <translation>“实时”无法识别“{layer}”的新行。请为其数据表添加逐行递增的整数主键。</translation>
  </message>
  <message>
   <source>Live needs a point layer in a GeoPackage, a CSV file or a PostGIS table. Export '{layer}' to one of those formats.</source>
   <translation>“实时”需要 GeoPackage、CSV 文件或 PostGIS 表中的点图层。请将“{layer}”导出为其中一种格式。</translation>
  </message>
  <message>
   <source>Live: following the latest fix.</source>
   <translation>实时：正在跟随最新的轨迹点。</translation>
  </message>
  <message>
   <source>Live: no new fixes have arrived for {duration}.</source>
   <translation>实时：已有 {duration} 未收到新的轨迹点。</translation>
  </message>
  <message>
   <source>Live: showing the warnings at the time cursor, not the latest ones.</source>
   <translation>实时：正在显示时间游标处的预警，而非最新预警。</translation>
  </message>
  <message>
   <source>Live: waiting for fixes…</source>
   <translation>实时：正在等待轨迹点…</translation>
  </message>
  <message>
   <source>Load model…</source>
   <translation>加载模型…</translation>
  </message>
  <message>
   <source>Load sample data</source>
   <translation>加载示例数据</translation>
  </message>
  <message>
   <source>Loading the model…</source>
   <translation>正在加载模型…</translation>
  </message>
  <message>
   <source>Local time zone</source>
   <translation>本地时区</translation>
  </message>
  <message>
   <source>Location error</source>
   <translation>定位误差</translation>
  </message>
  <message>
   <source>Log loss</source>
   <translation>对数损失</translation>
  </message>
  <message>
   <source>Longest waits</source>
   <translation>最长的等待</translation>
  </message>
  <message>
   <source>Longitude or X field</source>
   <translation>经度或 X 字段</translation>
  </message>
  <message>
   <source>Lower is better.</source>
   <translation>越低越好。</translation>
  </message>
  <message>
   <source>MODEL is '{path}', which was saved by another tool. Choose a model that this tool saved.</source>
   <translation>MODEL为“{path}”，该文件是由其他工具保存的。请选择此工具保存的模型。</translation>
  </message>
  <message>
   <source>MODEL was trained on tracks, so it cannot use visits. Clear VISITS, and choose any new tracks in INPUT.</source>
   <translation>MODEL是用轨迹训练的，因此不能使用到访。请清除VISITS；如有新的轨迹，请在INPUT中选择。</translation>
  </message>
  <message>
   <source>MODEL was trained on visits, so it cannot use tracks. Clear INPUT and CURRENT, and choose any new visits in VISITS.</source>
   <translation>MODEL是用到访训练的，因此不能使用轨迹。请清除INPUT和CURRENT；如有新的到访，请在VISITS中选择。</translation>
  </message>
  <message>
   <source>MOTION_VARIANCE is ignored, because it applies only if METHOD is 'Brownian bridge'.</source>
   <translation>MOTION_VARIANCE 被忽略，因为它仅在 METHOD 为“Brownian bridge”时适用。</translation>
  </message>
  <message>
   <source>Main place</source>
   <translation>主要地点</translation>
  </message>
  <message>
   <source>Main place at night</source>
   <translation>夜间的主要地点</translation>
  </message>
  <message>
   <source>Main place in weekday daytime</source>
   <translation>周一至周五白天的主要地点</translation>
  </message>
  <message>
   <source>Main places by night and by day</source>
   <translation>夜间和白天的主要地点</translation>
  </message>
  <message>
   <source>Majority class</source>
   <translation>多数类</translation>
  </message>
  <message>
   <source>Manual</source>
   <translation>手册</translation>
  </message>
  <message>
   <source>Map</source>
   <translation>地图</translation>
  </message>
  <message>
   <source>Maps of the clusters</source>
   <translation>各簇的地图</translation>
  </message>
  <message>
   <source>Margin around gates</source>
   <translation>断面容差距离</translation>
  </message>
  <message>
   <source>Matrix of the strongest pairs</source>
   <translation>关联最强的对象对矩阵</translation>
  </message>
  <message>
   <source>Maximum distance to a named place</source>
   <translation>到命名地点的最大距离</translation>
  </message>
  <message>
   <source>Maximum distance to count as together</source>
   <translation>视为共处的最大距离</translation>
  </message>
  <message>
   <source>Maximum gap</source>
   <translation>最大数据缺口</translation>
  </message>
  <message>
   <source>Maximum gap (method 'auto')</source>
   <translation>最大数据缺口（方法 'auto'）</translation>
  </message>
  <message>
   <source>Maximum gap (min)</source>
   <translation>最大数据缺口（分钟）</translation>
  </message>
  <message>
   <source>Maximum gap within a stay</source>
   <translation>停留内的最大数据缺口</translation>
  </message>
  <message>
   <source>Maximum height difference</source>
   <translation>最大高度差</translation>
  </message>
  <message>
   <source>Maximum mean distance while together</source>
   <translation>共处期间的最大平均距离</translation>
  </message>
  <message>
   <source>Maximum number of flows per period</source>
   <translation>每个时段的最大流向数</translation>
  </message>
  <message>
   <source>Maximum number of places per prediction</source>
   <translation>每次预测的最大地点数</translation>
  </message>
  <message>
   <source>Maximum number of test cases</source>
   <translation>最大测试样本数</translation>
  </message>
  <message>
   <source>Maximum places skipped between pattern places</source>
   <translation>模式中相邻地点之间最多跳过的地点数</translation>
  </message>
  <message>
   <source>Maximum speed</source>
   <translation>最大速度</translation>
  </message>
  <message>
   <source>Maximum speed (km/h)</source>
   <translation>最大速度 (km/h)</translation>
  </message>
  <message>
   <source>Mean distance</source>
   <translation>平均距离</translation>
  </message>
  <message>
   <source>Mean number of objects</source>
   <translation>平均对象数</translation>
  </message>
  <message>
   <source>Mean of all ranges</source>
   <translation>所有活动范围的平均值</translation>
  </message>
  <message>
   <source>Mean segment duration</source>
   <translation>平均分段时长</translation>
  </message>
  <message>
   <source>Mean speed</source>
   <translation>平均速度</translation>
  </message>
  <message>
   <source>Mean step length</source>
   <translation>平均步长</translation>
  </message>
  <message>
   <source>Mean turning angle (degrees)</source>
   <translation>平均转角（度）</translation>
  </message>
  <message>
   <source>Measure distances in three dimensions, using the Z values or the height field. Heights must be in metres. If not ticked, distances are horizontal.</source>
   <translation>使用 Z 值或高度字段计算三维距离。高度须以米为单位。若未勾选，则计算水平距离。</translation>
  </message>
  <message>
   <source>Measures how accurate each method of 'Predict next place' is on your tracks or visits.</source>
   <translation>衡量“预测下一位置”的各方法在您的轨迹或到访数据上的准确程度。</translation>
  </message>
  <message>
   <source>Measures how accurate each method of 'Predict route' is on your tracks.</source>
   <translation>衡量“预测路径”的各方法在您的轨迹上的准确程度。</translation>
  </message>
  <message>
   <source>Measures how accurately daily routines learned from earlier days predict where objects are on later days.</source>
   <translation>衡量从较早日期学到的日常规律，能多准确地预测对象在较晚日期的位置。</translation>
  </message>
  <message>
   <source>Median</source>
   <translation>中位数</translation>
  </message>
  <message>
   <source>Median dwell time</source>
   <translation>停留时长中位数</translation>
  </message>
  <message>
   <source>Median error</source>
   <translation>误差中位数</translation>
  </message>
  <message>
   <source>Median error by time slot</source>
   <translation>各时间段的误差中位数</translation>
  </message>
  <message>
   <source>Median time at berth</source>
   <translation>在泊时间中位数</translation>
  </message>
  <message>
   <source>Median time until an object returns</source>
   <translation>对象再次到访的间隔中位数</translation>
  </message>
  <message>
   <source>Median travel time</source>
   <translation>行程时间中位数</translation>
  </message>
  <message>
   <source>Median trip length</source>
   <translation>行程长度中位数</translation>
  </message>
  <message>
   <source>Median wait</source>
   <translation>等待时间中位数</translation>
  </message>
  <message>
   <source>Medium</source>
   <translation>中</translation>
  </message>
  <message>
   <source>Meeting away from sites that others use</source>
   <translation>在其他对象使用的场所之外会合</translation>
  </message>
  <message>
   <source>Member</source>
   <translation>成员</translation>
  </message>
  <message>
   <source>Method</source>
   <translation>方法</translation>
  </message>
  <message>
   <source>Method for grouping stays into places</source>
   <translation>将停留归并为地点的方法</translation>
  </message>
  <message>
   <source>Methods compared</source>
   <translation>参与比较的方法</translation>
  </message>
  <message>
   <source>Metrics by method</source>
   <translation>各方法的指标</translation>
  </message>
  <message>
   <source>Metrics by object</source>
   <translation>各对象的指标</translation>
  </message>
  <message>
   <source>Metrics by time slot</source>
   <translation>各时间段的指标</translation>
  </message>
  <message>
   <source>Metrics of Li et al. (2014)</source>
   <translation>Li et al.（2014）的指标</translation>
  </message>
  <message>
   <source>Metrics of encounter and arrival warnings</source>
   <translation>相遇与到达预警的评估指标</translation>
  </message>
  <message>
   <source>Middle third</source>
   <translation>中间的三分之一</translation>
  </message>
  <message>
   <source>Migrations or distant excursions of {count:,} {count:object|objects} were left out: {names}.</source>
   <translation>已排除 {count:,} 个对象的迁徙或远行：{names}。</translation>
  </message>
  <message>
   <source>Minimum density-peak score of a cluster centre (gamma)</source>
   <translation>簇中心的最小密度峰值得分（gamma）</translation>
  </message>
  <message>
   <source>Minimum encounter duration</source>
   <translation>最小相遇时长</translation>
  </message>
  <message>
   <source>Minimum fraction of trips on a route</source>
   <translation>路径的最小行程比例</translation>
  </message>
  <message>
   <source>Minimum fraction of trips on a route (method 'ps-tree')</source>
   <translation>路径的最小行程比例（“ps-tree”方法）</translation>
  </message>
  <message>
   <source>Minimum number of days together</source>
   <translation>最小共现天数</translation>
  </message>
  <message>
   <source>Minimum number of moves in a flow</source>
   <translation>每个流向的最小移动次数</translation>
  </message>
  <message>
   <source>Minimum number of trips on a route</source>
   <translation>路径的最小行程数</translation>
  </message>
  <message>
   <source>Minimum number of trips on a route (method 'ps-tree')</source>
   <translation>路径的最小行程数（“ps-tree”方法）</translation>
  </message>
  <message>
   <source>Minimum probability</source>
   <translation>最小概率</translation>
  </message>
  <message>
   <source>Minimum stay duration</source>
   <translation>最小停留时长</translation>
  </message>
  <message>
   <source>Minimum stay duration (min)</source>
   <translation>最小停留时长（分钟）</translation>
  </message>
  <message>
   <source>Minimum support (fraction of sequences)</source>
   <translation>最小支持度（序列比例）</translation>
  </message>
  <message>
   <source>Minimum support (number of sequences)</source>
   <translation>最小支持度（序列数）</translation>
  </message>
  <message>
   <source>Minimum time between kept fixes</source>
   <translation>保留的轨迹点之间的最小时间间隔</translation>
  </message>
  <message>
   <source>Minimum time together</source>
   <translation>最小共现时长</translation>
  </message>
  <message>
   <source>Minimum time together within a day</source>
   <translation>一天内的最短共处时长</translation>
  </message>
  <message>
   <source>Minimum time together within a day (min)</source>
   <translation>一天内的最短共处时长（分钟）</translation>
  </message>
  <message>
   <source>Minimum trip length</source>
   <translation>最小行程长度</translation>
  </message>
  <message>
   <source>Minimum visit duration</source>
   <translation>最短到访时长</translation>
  </message>
  <message>
   <source>Model</source>
   <translation>模型</translation>
  </message>
  <message>
   <source>Model order (method 'ppm-c')</source>
   <translation>模型阶数（“ppm-c”方法）</translation>
  </message>
  <message>
   <source>Model to save</source>
   <translation>要保存的模型</translation>
  </message>
  <message>
   <source>Models</source>
   <translation>模型</translation>
  </message>
  <message>
   <source>Mon</source>
   <translation>周一</translation>
  </message>
  <message>
   <source>More frequent fixes are thinned to this interval, in minutes, before step lengths and turning angles are measured. A longer interval finds longer-lasting states. If not set, it is half the time-weighted median time between fixes, or longer if position noise would dominate the steps. It is not used with a label field.</source>
   <translation>在测量步长和转角之前，将更密的轨迹点抽稀到此间隔（分钟）。间隔越长，识别出的状态持续越久。若未设置，则取轨迹点间隔的时间加权中位数的一半；若位置噪声会主导步长，则取更长的间隔。使用标签字段时不使用此参数。</translation>
  </message>
  <message>
   <source>More than {max_pairs:,} pairs of home ranges may overlap, which exceeds the limit. Skip the output `overlap`, or use fewer objects.</source>
   <translation>可能重叠的活动范围超过 {max_pairs:,} 对，超出上限。请跳过输出 `overlap`，或减少对象数量。</translation>
  </message>
  <message>
   <source>Most abnormal</source>
   <translation>异常程度最高</translation>
  </message>
  <message>
   <source>Most affected objects, with their number of rows</source>
   <translation>受影响最多的对象及其行数</translation>
  </message>
  <message>
   <source>Most likely place</source>
   <translation>最可能的地点</translation>
  </message>
  <message>
   <source>Most probable first.</source>
   <translation>按概率从高到低排列。</translation>
  </message>
  <message>
   <source>Most stays begin before the track starts or continue after it ends, so their durations are lower bounds.</source>
   <translation>多数停留在轨迹开始前已经开始，或在轨迹结束后仍在继续，因此其时长只是下限。</translation>
  </message>
  <message>
   <source>Most visited places</source>
   <translation>到访最多的地点</translation>
  </message>
  <message>
   <source>Mostly arrivals</source>
   <translation>以到达为主</translation>
  </message>
  <message>
   <source>Mostly departures</source>
   <translation>以出发为主</translation>
  </message>
  <message>
   <source>Moved {path_length} against the traffic. At the marked point, the {n_compared:,} nearest trips in the training data went the opposite way.</source>
   <translation>逆向移动了 {path_length}。在标记点，训练数据中最近的 {n_compared:,} 个行程均为相反方向。</translation>
  </message>
  <message>
   <source>Moved {path_length} off its assigned route, up to {distance} from the other trips on that route.</source>
   <translation>偏离所属线路移动了 {path_length}，距该线路的其他行程最远 {distance}。</translation>
  </message>
  <message>
   <source>Moved {path_length} off the usual routes, up to {distance} from the nearest track in the training data.</source>
   <translation>偏离常用路线移动了 {path_length}，距训练数据中最近的轨迹最远达 {distance}。</translation>
  </message>
  <message>
   <source>Movement models</source>
   <translation>运动模型</translation>
  </message>
  <message>
   <source>Movement states</source>
   <translation>运动状态</translation>
  </message>
  <message>
   <source>Moving</source>
   <translation>移动</translation>
  </message>
  <message>
   <source>Moving object: most likely next place</source>
   <translation>移动对象：最可能的下一地点</translation>
  </message>
  <message>
   <source>Moving object: other candidate places</source>
   <translation>移动对象：其他候选地点</translation>
  </message>
  <message>
   <source>NAMED_PLACES has no field 'name'. Set PLACE_NAME_FIELD to one of its fields: {fields}.</source>
   <translation>NAMED_PLACES 没有字段 'name'。请将 PLACE_NAME_FIELD 设为其字段之一：{fields}。</translation>
  </message>
  <message>
   <source>NAMED_PLACES is '{layer}', which has neither points nor polygons. Select a point or polygon layer.</source>
   <translation>NAMED_PLACES 是“{layer}”，它既不含点也不含多边形。请选择点图层或多边形图层。</translation>
  </message>
  <message>
   <source>NM</source>
   <translation>海里</translation>
  </message>
  <message>
   <source>N_STATES and INTERVAL have no effect on a model with labels.</source>
   <translation>N_STATES 和 INTERVAL 对有标签的模型不起作用。</translation>
  </message>
  <message>
   <source>Name field</source>
   <translation>名称字段</translation>
  </message>
  <message>
   <source>Named places (points or polygons)</source>
   <translation>已命名地点（点或面）</translation>
  </message>
  <message>
   <source>Named {count:,} of {total:,} {total:place|places}.</source>
   <translation>已为 {total:,} 个地点中的 {count:,} 个命名。</translation>
  </message>
  <message>
   <source>New York harbour (sample)</source>
   <translation>纽约港（示例）</translation>
  </message>
  <message>
   <source>Next hexagon: top-1 accuracy</source>
   <translation>下一六边形：Top-1 准确率</translation>
  </message>
  <message>
   <source>Next hexagon: top-3 accuracy</source>
   <translation>下一六边形：Top-3 准确率</translation>
  </message>
  <message>
   <source>Next place ({probability:.0%})</source>
   <translation>下一地点（{probability:.0%}）</translation>
  </message>
  <message>
   <source>Next place prediction</source>
   <translation>下一地点预测</translation>
  </message>
  <message>
   <source>Next place: {place} ({probability:.0%} probability), estimated arrival {time}.</source>
   <translation>下一地点：{place}（概率 {probability:.0%}），预计到达时间 {time}。</translation>
  </message>
  <message>
   <source>Next places</source>
   <translation>下一地点</translation>
  </message>
  <message>
   <source>Night</source>
   <translation>夜间</translation>
  </message>
  <message>
   <source>Night is from 22:00 to 06:00. Weekday daytime is from 09:00 to 17:00 on Monday to Friday, and excludes the time at the object's main place at night.</source>
   <translation>夜间为 22:00 至 06:00。周一至周五的白天为 09:00 至 17:00，不包括对象位于其夜间主要地点的时间。</translation>
  </message>
  <message>
   <source>Nightly update</source>
   <translation>每夜更新</translation>
  </message>
  <message>
   <source>No</source>
   <translation>否</translation>
  </message>
  <message>
   <source>No column was detected for `{argument}`. Set it to one of: {columns}.</source>
   <translation>未能识别 `{argument}` 对应的列。请将其设为以下之一：{columns}。</translation>
  </message>
  <message>
   <source>No fix for the last {duration}, although the object was moving. Trips in the training data that passed here without a gap: {n_without_gap:,} of {n_compared:,}.</source>
   <translation>对象当时正在移动，但最近 {duration} 没有轨迹点。训练数据中经过此处的 {n_compared:,} 个行程中，有 {n_without_gap:,} 个没有数据缺口。</translation>
  </message>
  <message>
   <source>No forecast: the object has no recent fix before the time cursor.</source>
   <translation>无法预测：该对象在时间游标之前没有近期的轨迹点。</translation>
  </message>
  <message>
   <source>No forecast: the time cursor is inside the training data, which ends at {time}. Move the cursor past that time, or click 'Train until cursor'.</source>
   <translation>无法预测：时间游标位于训练数据的时段内，该时段截至 {time}。请将游标移到该时刻之后，或单击“训练至游标”。</translation>
  </message>
  <message>
   <source>No home range was estimated for {count:,} {count:object that is|objects that are} not range-resident, or {count:was|were} not tracked for long enough to show a range: {names}. The method 'Brownian bridge' maps the area that was used during the record.</source>
   <translation>有 {count:,} 个对象未定居于活动范围，或跟踪时间不足以显示活动范围，因此未估计其活动范围：{names}。“Brownian bridge”方法可绘制记录期间利用过的区域。</translation>
  </message>
  <message>
   <source>No home range was estimated for {count:,} {count:object|objects} with fewer than three fixes, or with all fixes on one line: {names}.</source>
   <translation>有 {count:,} 个对象的轨迹点少于三个，或全部位于一条直线上，因此未估计其活动范围：{names}。</translation>
  </message>
  <message>
   <source>No object has the id or name '{key}'. The ids are: {ids}.</source>
   <translation>没有 ID 或名称为“{key}”的对象。现有 ID：{ids}。</translation>
  </message>
  <message>
   <source>No object type</source>
   <translation>无对象类型</translation>
  </message>
  <message>
   <source>No outage of the data feed was found.</source>
   <translation>未发现数据源中断。</translation>
  </message>
  <message>
   <source>No place is near a feature of NAMED_PLACES. Check the CRS of that layer, or increase NAME_DISTANCE.</source>
   <translation>没有地点靠近 NAMED_PLACES 的要素。请检查该图层的坐标参照系，或增大 NAME_DISTANCE。</translation>
  </message>
  <message>
   <source>No row can be used. The most frequent reason is: {reason}. Check the values of `{argument}`.</source>
   <translation>没有可用的行。最常见的原因是：{reason}。请检查 `{argument}` 的值。</translation>
  </message>
  <message>
   <source>No row of '{layer}' can be used. The most frequent reason is: {reason}, for example {value}. Check the layer and the selected fields, or run 'Import tracks' on the original file.</source>
   <translation>“{layer}”中没有可用的行。最常见的原因是：{reason}，例如 {value}。请检查图层和所选字段，或对原始文件运行“导入轨迹”。</translation>
  </message>
  <message>
   <source>No row of the file '{name}' has valid coordinates. For example, line {line:,} is: {text}. Add the layer again with the correct X and Y fields, delimiter and decimal separator.</source>
   <translation>文件“{name}”中没有任何一行包含有效坐标。例如，第 {line:,} 行为：{text}。请使用正确的 X 和 Y 字段、分隔符及小数点符号重新添加该图层。</translation>
  </message>
  <message>
   <source>No row of the files can be used. The most frequent reason is: {reason}.</source>
   <translation>文件中没有可用的行。最常见的原因是：{reason}。</translation>
  </message>
  <message>
   <source>No row of the files can be used: {reason}. For example, row {row} of {path} has {values}.</source>
   <translation>文件中没有可用的行：{reason}。例如，{path} 的第 {row} 行为 {values}。</translation>
  </message>
  <message>
   <source>No rows were skipped.</source>
   <translation>没有跳过任何行。</translation>
  </message>
  <message>
   <source>No state</source>
   <translation>无状态</translation>
  </message>
  <message>
   <source>No stay lies in BERTHS. Check that the polygons cover the positions of the objects, and that their layer has the correct CRS.</source>
   <translation>没有停留位于 BERTHS 内。请检查多边形是否覆盖对象的位置，以及其图层的坐标参照系是否正确。</translation>
  </message>
  <message>
   <source>No time could be assigned to a state.</source>
   <translation>没有可归入任何状态的时间。</translation>
  </message>
  <message>
   <source>No time in '{layer}' can be read, for example '{value}'. Check TIME_FIELD, or set TIME_FORMAT to the format of the times, such as %d/%m/%y %H:%M.</source>
   <translation>图层“{layer}”中的时间均无法解析，例如“{value}”。请检查 TIME_FIELD ，或将 TIME_FORMAT 设为时间的格式，如 %d/%m/%y %H:%M。</translation>
  </message>
  <message>
   <source>No time in it can be read, for example '{value}'. Check `time`, or say how times are written with `time_format`.</source>
   <translation>无法读取其中的任何时间，例如“{value}”。请检查 `time`，或用 `time_format` 说明时间的写法。</translation>
  </message>
  <message>
   <source>No trip is in progress at the prediction time. Set {time_parameter} to a time when objects were moving, or choose a layer for {tracks_parameter}.</source>
   <translation>预测时刻没有进行中的行程。请将{time_parameter}设为对象正在移动的时间，或为{tracks_parameter}选择图层。</translation>
  </message>
  <message>
   <source>No trip lies inside AREA. Check that the polygons overlap the tracks, and that their layer has the correct CRS.</source>
   <translation>没有行程位于 AREA 内。请检查多边形是否与轨迹重叠，以及其图层的坐标参照系是否正确。</translation>
  </message>
  <message>
   <source>No two objects were tracked at the same time.</source>
   <translation>没有任何两个目标在同一时间被跟踪。</translation>
  </message>
  <message>
   <source>No value of `{argument}` is a number, for example '{value}'. Write coordinates as decimal degrees, such as -10.125.</source>
   <translation>`{argument}` 的值都不是数字，例如“{value}”。请用十进制度数书写坐标，例如 -10.125。</translation>
  </message>
  <message>
   <source>No wait</source>
   <translation>无等待</translation>
  </message>
  <message>
   <source>None of the object ids in `visits`, such as '{object_id}', occurs in `tracks`. Check that both inputs use the same object ids.</source>
   <translation>`visits` 中的对象 ID（如“{object_id}”）均未出现在 `tracks` 中。请检查两个输入是否使用相同的对象 ID。</translation>
  </message>
  <message>
   <source>Normal</source>
   <translation>正常</translation>
  </message>
  <message>
   <source>Not tested: {objects}</source>
   <translation>未测试：{objects}</translation>
  </message>
  <message>
   <source>Nothing was predicted, because the training data ends too long before the prediction time. Choose recent fixes for CURRENT, or set an earlier AS_OF.</source>
   <translation>没有预测结果，因为训练数据的结束时间比预测时刻早太多。请为 CURRENT 选择最近的轨迹点，或将 AS_OF 设得更早。</translation>
  </message>
  <message>
   <source>Number</source>
   <translation>数字</translation>
  </message>
  <message>
   <source>Number of abnormal trips</source>
   <translation>异常行程数</translation>
  </message>
  <message>
   <source>Number of alerts raised</source>
   <translation>发出的告警数</translation>
  </message>
  <message>
   <source>Number of calls</source>
   <translation>挂靠次数</translation>
  </message>
  <message>
   <source>Number of cells crossed</source>
   <translation>被穿过的单元数</translation>
  </message>
  <message>
   <source>Number of clusters</source>
   <translation>簇数</translation>
  </message>
  <message>
   <source>Number of clusters found</source>
   <translation>找到的簇数</translation>
  </message>
  <message>
   <source>Number of crossings found</source>
   <translation>找到的穿越次数</translation>
  </message>
  <message>
   <source>Number of encounters</source>
   <translation>相遇次数</translation>
  </message>
  <message>
   <source>Number of fixes</source>
   <translation>轨迹点数</translation>
  </message>
  <message>
   <source>Number of flows found</source>
   <translation>找到的流向数</translation>
  </message>
  <message>
   <source>Number of incidents</source>
   <translation>事件组数量</translation>
  </message>
  <message>
   <source>Number of neighbours (K)</source>
   <translation>近邻数（K）</translation>
  </message>
  <message>
   <source>Number of new stays after which places are detected again</source>
   <translation>新增多少次停留后重新检测地点</translation>
  </message>
  <message>
   <source>Number of objects</source>
   <translation>对象数</translation>
  </message>
  <message>
   <source>Number of objects with a prediction</source>
   <translation>有预测结果的对象数</translation>
  </message>
  <message>
   <source>Number of output points</source>
   <translation>输出点数</translation>
  </message>
  <message>
   <source>Number of pairs</source>
   <translation>对象对数</translation>
  </message>
  <message>
   <source>Number of patterns found</source>
   <translation>找到的模式数</translation>
  </message>
  <message>
   <source>Number of places</source>
   <translation>地点数</translation>
  </message>
  <message>
   <source>Number of places found</source>
   <translation>找到的地点数</translation>
  </message>
  <message>
   <source>Number of predicted arrivals</source>
   <translation>预测的到达数</translation>
  </message>
  <message>
   <source>Number of predicted encounters</source>
   <translation>预测的相遇数</translation>
  </message>
  <message>
   <source>Number of regions (method 'k-means')</source>
   <translation>区域数（“k-means”方法）</translation>
  </message>
  <message>
   <source>Number of rejected points</source>
   <translation>被剔除的点数</translation>
  </message>
  <message>
   <source>Number of routes found</source>
   <translation>找到的路径数</translation>
  </message>
  <message>
   <source>Number of rows in the table</source>
   <translation>表的行数</translation>
  </message>
  <message>
   <source>Number of similar trips</source>
   <translation>相似行程数</translation>
  </message>
  <message>
   <source>Number of skipped input rows</source>
   <translation>跳过的输入行数</translation>
  </message>
  <message>
   <source>Number of states</source>
   <translation>状态数</translation>
  </message>
  <message>
   <source>Number of stays</source>
   <translation>停留次数</translation>
  </message>
  <message>
   <source>Number of tracks</source>
   <translation>轨迹数</translation>
  </message>
  <message>
   <source>Number of tracks with a prediction</source>
   <translation>有预测结果的轨迹数</translation>
  </message>
  <message>
   <source>Number of trips</source>
   <translation>行程数</translation>
  </message>
  <message>
   <source>Number of visits</source>
   <translation>到访次数</translation>
  </message>
  <message>
   <source>OU is the Ornstein-Uhlenbeck process, a random walk that is drawn to a centre. In OUF the velocity persists too. The model with the lower AIC is used.</source>
   <translation>OU 是 Ornstein-Uhlenbeck 过程，即被拉向中心的随机游走。在 OUF 中速度也具有持续性。采用 AIC 较低的模型。</translation>
  </message>
  <message>
   <source>OUTPUT is not a GeoPackage or a temporary layer, so it cannot be updated again.</source>
   <translation>OUTPUT 不是 GeoPackage 或临时图层，因此无法再次更新。</translation>
  </message>
  <message>
   <source>OUTPUT would overwrite the input {path}. Choose another file.</source>
   <translation>OUTPUT 会覆盖输入 {path}。请选择其他文件。</translation>
  </message>
  <message>
   <source>Object</source>
   <translation>对象</translation>
  </message>
  <message>
   <source>Object id field</source>
   <translation>对象 ID 字段</translation>
  </message>
  <message>
   <source>Object id field of the visits</source>
   <translation>到访的对象 ID 字段</translation>
  </message>
  <message>
   <source>Object name field</source>
   <translation>对象名称字段</translation>
  </message>
  <message>
   <source>Object ranking</source>
   <translation>对象排名</translation>
  </message>
  <message>
   <source>Object type</source>
   <translation>对象类型</translation>
  </message>
  <message>
   <source>Object type field</source>
   <translation>对象类型字段</translation>
  </message>
  <message>
   <source>Objects</source>
   <translation>对象</translation>
  </message>
  <message>
   <source>Objects at berth and objects waiting</source>
   <translation>在泊和等待的对象</translation>
  </message>
  <message>
   <source>Objects by regularity</source>
   <translation>按规律性统计的对象数</translation>
  </message>
  <message>
   <source>Objects to include</source>
   <translation>要包含的对象</translation>
  </message>
  <message>
   <source>Objects with lower regularity</source>
   <translation>规律性较低的对象</translation>
  </message>
  <message>
   <source>Objects with the highest regularity</source>
   <translation>规律性最高的对象</translation>
  </message>
  <message>
   <source>Objects with the most fixes</source>
   <translation>轨迹点最多的对象</translation>
  </message>
  <message>
   <source>Objects with the most skipped rows (row count in brackets): {objects}.</source>
   <translation>被跳过行数最多的对象（括号内为行数）：{objects}。</translation>
  </message>
  <message>
   <source>Objects with the most test cases</source>
   <translation>测试样本最多的对象</translation>
  </message>
  <message>
   <source>Observed</source>
   <translation>观测值</translation>
  </message>
  <message>
   <source>Observed frequency</source>
   <translation>实际频率</translation>
  </message>
  <message>
   <source>Occupancy</source>
   <translation>占用情况</translation>
  </message>
  <message>
   <source>Off route</source>
   <translation>偏离路线</translation>
  </message>
  <message>
   <source>On objects held out of the training, {accuracy} of the fixes got their labelled state. Always choosing the most frequent label gives {majority}.</source>
   <translation>在未参与训练的留出对象上，{accuracy} 的轨迹点得到了与标签一致的状态。始终选择最常见标签的准确率为 {majority}。</translation>
  </message>
  <message>
   <source>One area</source>
   <translation>局部范围</translation>
  </message>
  <message>
   <source>One hexagon for each cell that at least one trip crosses, and for each object type and period if those are set.</source>
   <translation>至少有一个行程经过的每个单元对应一个六边形；如设置了对象类型和时段，则每种类型和每个时段各一个。</translation>
  </message>
  <message>
   <source>One line for each alert: the section of the track that raised it.</source>
   <translation>每个告警一条线：触发该告警的轨迹段。</translation>
  </message>
  <message>
   <source>One line for each cluster: the trip at its centre, with the statistics of the cluster.</source>
   <translation>每个簇一条线：位于簇中心的行程，附有该簇的统计量。</translation>
  </message>
  <message>
   <source>One line for each encounter, which follows the midpoint between the two objects.</source>
   <translation>每次相遇一条线，沿两个对象之间的中点延伸。</translation>
  </message>
  <message>
   <source>One line for each group of three or more objects, which follows the centroid of its members.</source>
   <translation>每个由三个或更多对象组成的群组一条线，沿其成员的质心延伸。</translation>
  </message>
  <message>
   <source>One line for each origin and destination, in descending order of the number of moves.</source>
   <translation>每对起点和终点一条线，按移动次数降序排列。</translation>
  </message>
  <message>
   <source>One line for each origin, destination and period, with the number of trips.</source>
   <translation>每个起点、终点和时间段一条线，给出行程数。</translation>
  </message>
  <message>
   <source>One line for each pair of a trip and one of its most similar trips, with their distance and its rank.</source>
   <translation>每个行程与它的每个最相似行程构成的一对为一条线，包含二者的距离及其排名。</translation>
  </message>
  <message>
   <source>One line for each pattern, which connects its places in order.</source>
   <translation>每个模式一条线，按顺序连接其各个地点。</translation>
  </message>
  <message>
   <source>One line for each period that an object spent in one state.</source>
   <translation>对象处于同一状态的每个时段对应一条线。</translation>
  </message>
  <message>
   <source>One line for each route, in descending order of the number of trips.</source>
   <translation>每条路径一条线，按行程数降序排列。</translation>
  </message>
  <message>
   <source>One line for each trip, with its cluster and its status, such as centre or abnormal.</source>
   <translation>每个行程一条线，附有其所属的簇和状态，如 centre（中心）或 abnormal（异常）。</translation>
  </message>
  <message>
   <source>One line for each trip, with its cluster, its score and, if it is abnormal, the reason.</source>
   <translation>每个行程一条线，包含其所属的簇、评分，以及异常时的原因。</translation>
  </message>
  <message>
   <source>One line for each trip, with its times, length, origin and destination.</source>
   <translation>每个行程一条线，包含其时间、长度、起点和终点。</translation>
  </message>
  <message>
   <source>One point for each abnormal trip, at the position and time at which it began to deviate.</source>
   <translation>每个异常行程一个点，表示其开始偏离的位置和时间。</translation>
  </message>
  <message>
   <source>One point for each alert, with its reason, score and explanation.</source>
   <translation>每个告警一个点，包含其原因、评分和说明。</translation>
  </message>
  <message>
   <source>One point for each call, at its first berth or, if it has none, where it waited.</source>
   <translation>每次挂靠一个点，位于其第一个泊位；如没有泊位，则位于等待处。</translation>
  </message>
  <message>
   <source>One point for each crossing.</source>
   <translation>每次穿越一个点。</translation>
  </message>
  <message>
   <source>One point for each current track, at its predicted position at the forecast horizon, with the error radius in metres.</source>
   <translation>每条当前轨迹一个点，位于经过预测时长后的预测位置，附有以米为单位的误差半径。</translation>
  </message>
  <message>
   <source>One point for each fix, sorted by object and time, with the name of its file and that file's other columns.</source>
   <translation>每个轨迹点一个点，按对象和时间排序，并带有所在文件的名称及该文件的其他列。</translation>
  </message>
  <message>
   <source>One point for each fix, with its object id, its time and the ground-truth label.</source>
   <translation>每个轨迹点一个点，附有对象 ID、时间和真值标签。</translation>
  </message>
  <message>
   <source>One point for each group of alerts about one situation, at its highest-scoring alert.</source>
   <translation>同一情况的每组告警对应一个点，位于评分最高的告警处。</translation>
  </message>
  <message>
   <source>One point for each object and each place that it visited, with the role of the place: 'home', 'work' or 'other'.</source>
   <translation>每个对象到访过的每个地点一个点，附带该地点的角色：“home”、“work”或“other”。</translation>
  </message>
  <message>
   <source>One point for each object and zone that it may enter, at the object's last fix.</source>
   <translation>每个对象与其可能进入的每个区域对应一个点，位于该对象的最后一个轨迹点。</translation>
  </message>
  <message>
   <source>One point for each object, at the time-weighted centroid of its track, with its statistics.</source>
   <translation>每个对象一个点，位于其轨迹的时间加权质心，并附有统计量。</translation>
  </message>
  <message>
   <source>One point for each object, time slot and place, ranked by how likely the object is to be there.</source>
   <translation>每个对象、时段和地点一个点，按对象位于该处的可能性排序。</translation>
  </message>
  <message>
   <source>One point for each pair of objects, where they are expected to be closest.</source>
   <translation>每对对象一个点，位于预计二者最接近的位置。</translation>
  </message>
  <message>
   <source>One point for each period in which most of the reporting objects, in the whole feed or in one area, stopped reporting together.</source>
   <translation>每个点表示一个时段，其间整个数据源或某一范围内的大多数对象同时停止报告。</translation>
  </message>
  <message>
   <source>One point for each place, with the statistics of its visits.</source>
   <translation>每个地点一个点，附带其到访的统计值。</translation>
  </message>
  <message>
   <source>One point for each stay, at the centre of its fixes, with its times and its place id.</source>
   <translation>每次停留一个点，位于其轨迹点的中心，并附有时间和地点 ID。</translation>
  </message>
  <message>
   <source>One point for each visit, at the object's position halfway between its entry time and its exit time.</source>
   <translation>每次到访一个点，位于对象在进入时间与离开时间的中间时刻所处的位置。</translation>
  </message>
  <message>
   <source>One point for each zone or cell and each period, with the numbers of departures and arrivals.</source>
   <translation>每个区域或单元在每个时间段一个点，给出出发和到达次数。</translation>
  </message>
  <message>
   <source>One polygon feature for each object and level.</source>
   <translation>每个对象和水平一个多边形要素。</translation>
  </message>
  <message>
   <source>One polygon for each place, with its number of visits, its number of objects and the total duration of its stays.</source>
   <translation>每个地点一个多边形，附有其到访次数、对象数和停留总时长。</translation>
  </message>
  <message>
   <source>One row for each gate, period and direction, with the number of crossings, even if it is 0.</source>
   <translation>每个断面、时间段和方向一行，给出穿越次数（即使为 0）。</translation>
  </message>
  <message>
   <source>One row for each object and each local day from its first fix to its last.</source>
   <translation>每个对象从首个轨迹点到最后一个轨迹点的每个当地日期各一行。</translation>
  </message>
  <message>
   <source>One row for each object, day and state, with its time and distance. A row whose state is NULL holds the time that belongs to no state.</source>
   <translation>每个对象、日期和状态对应一行，包含时间和距离。状态为 NULL 的行是不属于任何状态的时间。</translation>
  </message>
  <message>
   <source>One row for each pair of objects and each day, with their time together and their mean distance.</source>
   <translation>每个对象对每天一行，包含其共现时长和平均距离。</translation>
  </message>
  <message>
   <source>One row for each pair of objects and each level at which their ranges overlap, with the shared area and the Bhattacharyya coefficient of their distributions.</source>
   <translation>活动范围相互重叠的每对对象在每个水平上各占一行，包含共有面积及两者分布的 Bhattacharyya 系数。</translation>
  </message>
  <message>
   <source>One row for each pair of objects that had an encounter. Significant pairs come first, ordered by how far their time together exceeds the time expected by chance.</source>
   <translation>每个发生过相遇的对象对一行。显著的对象对排在前面，并按共处时长超出随机预期的程度排序。</translation>
  </message>
  <message>
   <source>One row for each pair of objects, in descending order of co-occurrence strength.</source>
   <translation>每对对象一行，共现强度最高的排在最前。</translation>
  </message>
  <message>
   <source>One row for each place and each period in which at least one object was present.</source>
   <translation>每个地点在至少有一个对象在场的每个时间段一行。</translation>
  </message>
  <message>
   <source>One row for each scored object, with the most anomalous first.</source>
   <translation>每个已评分对象一行，异常程度最高的排在最前。</translation>
  </message>
  <message>
   <source>Only a model that was fitted to moving objects without `labels` has distributions.</source>
   <translation>只有在不使用 `labels` 的情况下对移动对象拟合的模型才有分布。</translation>
  </message>
  <message>
   <source>Only fixes before this time are used for training, and only fixes after it are scored. A time without an offset is in the time zone of the input. If not set, the data is not split by time.</source>
   <translation>仅此时刻之前的轨迹点用于训练，仅对其之后的轨迹点评分。不带时差的时间按输入的时区解释。若未设置，则不按时间划分数据。</translation>
  </message>
  <message>
   <source>Only one object has labels, so periods of its record were held out, and the accuracy on other objects may be lower. {accuracy} of the held-out fixes got their labelled state. Always choosing the most frequent label gives {majority}.</source>
   <translation>只有一个对象有标签，因此留出的是其记录中的若干时段，在其他对象上的准确率可能更低。{accuracy} 的留出轨迹点得到了与标签一致的状态。始终选择最常见标签的准确率为 {majority}。</translation>
  </message>
  <message>
   <source>Only the features at the time cursor are shown in: {layers}.</source>
   <translation>以下图层仅显示时间游标处的要素：{layers}。</translation>
  </message>
  <message>
   <source>Open in Model Designer</source>
   <translation>在模型设计器中打开</translation>
  </message>
  <message>
   <source>Order of the coordinates in one column</source>
   <translation>单列中的坐标顺序</translation>
  </message>
  <message>
   <source>Origin</source>
   <translation>起点</translation>
  </message>
  <message>
   <source>Origin-destination matrix</source>
   <translation>起讫点（OD）矩阵</translation>
  </message>
  <message>
   <source>Other</source>
   <translation>其他</translation>
  </message>
  <message>
   <source>Other candidate places</source>
   <translation>其他候选地点</translation>
  </message>
  <message>
   <source>Other object</source>
   <translation>另一对象</translation>
  </message>
  <message>
   <source>Other places</source>
   <translation>其他地点</translation>
  </message>
  <message>
   <source>Outages</source>
   <translation>数据源中断</translation>
  </message>
  <message>
   <source>Over 5% of rows skipped</source>
   <translation>跳过的行超过 5%</translation>
  </message>
  <message>
   <source>Over 6 h</source>
   <translation>6 小时以上</translation>
  </message>
  <message>
   <source>Overlap between pairs of home ranges (table)</source>
   <translation>活动范围两两之间的重叠（表格）</translation>
  </message>
  <message>
   <source>PLANAR is ticked, so the layer's CRS is ignored and one coordinate unit is treated as one metre.</source>
   <translation>已勾选 PLANAR，因此忽略图层的坐标参照系，并将一个坐标单位视为一米。</translation>
  </message>
  <message>
   <source>PREVIOUS has a filter or a selection, so the update would lose rows. Use the whole layer.</source>
   <translation>PREVIOUS 带有过滤器或选择，更新会丢失行。请使用整个图层。</translation>
  </message>
  <message>
   <source>PREVIOUS has stored fixes, so all of them were copied to a file ending in .fixes.npz beside OUTPUT. Delete that file before you share the directory.</source>
   <translation>PREVIOUS带有保存的轨迹点，因此已将其全部复制到OUTPUT旁以 .fixes.npz 结尾的文件中。分享该目录之前请删除此文件。</translation>
  </message>
  <message>
   <source>PREVIOUS is '{layer}', which lacks the data that this tool stores for later updates. Choose this tool's main output, saved to a GeoPackage with STORE_STATE ticked. An exported copy of that layer cannot be updated.</source>
   <translation>PREVIOUS 是“{layer}”，它缺少本工具为以后更新而存储的数据。请选择本工具的主输出，且该输出须在勾选 STORE_STATE 的情况下保存到 GeoPackage。该图层导出的副本无法更新。</translation>
  </message>
  <message>
   <source>PREVIOUS is empty and has no stored settings, so the settings of this run are used.</source>
   <translation>PREVIOUS为空且没有保存的设置，因此使用本次运行的设置。</translation>
  </message>
  <message>
   <source>Pair</source>
   <translation>对象对</translation>
  </message>
  <message>
   <source>Pairs</source>
   <translation>对象对</translation>
  </message>
  <message>
   <source>Pairs are ranked by significance, and then by their time together in excess of chance. The ranking ignores the time in which they were stationary at a shared site (one that other objects also use, such as an anchorage).</source>
   <translation>对象对先按显著性排序，再按超出随机期望的共处时长排序。排序不计入它们在共用场所（其他对象也使用的场所，如锚地）静止的时间。</translation>
  </message>
  <message>
   <source>Pairs ranked by co-occurrence</source>
   <translation>按共现排序的对象对</translation>
  </message>
  <message>
   <source>Pairs that appear in the daily co-occurrence table on fewer than this many days of the period are omitted. With the default of 1, this filter omits no pair.</source>
   <translation>该时段内在每日共现表中出现的天数少于此值的对象对将被舍弃。默认值为 1，即此条件不舍弃任何对象对。</translation>
  </message>
  <message>
   <source>Pairs that were together on fewer days than this are omitted.</source>
   <translation>共现天数少于此值的对象对将被略去。</translation>
  </message>
  <message>
   <source>Pairs whose mean distance reaches this value, in metres, are omitted. It is also the distance at which the proximity score is 0. If not set, no pair is omitted, and the score uses the maximum distance with which the table was created.</source>
   <translation>平均距离达到此值（米）的对象对将被舍弃。它也是邻近度评分为 0 时的距离。若未设置，则不舍弃任何对象对，评分使用创建该表时的最大距离。</translation>
  </message>
  <message>
   <source>Pairs whose total time together in the period is less than this duration, in minutes, are omitted. With the default of 0, this filter omits no pair.</source>
   <translation>该时段内共现总时长小于此时长（分钟）的对象对将被舍弃。默认值为 0，即此条件不舍弃任何对象对。</translation>
  </message>
  <message>
   <source>Partly</source>
   <translation>部分</translation>
  </message>
  <message>
   <source>Passing</source>
   <translation>短暂经过</translation>
  </message>
  <message>
   <source>Paths to the encounters</source>
   <translation>通往相遇的路径</translation>
  </message>
  <message>
   <source>Paths to the zones</source>
   <translation>通往区域的路径</translation>
  </message>
  <message>
   <source>Patterns to list</source>
   <translation>要列出的模式</translation>
  </message>
  <message>
   <source>Peak occupancy</source>
   <translation>峰值占用</translation>
  </message>
  <message>
   <source>Periods in which most of the reporting objects stopped reporting together. The table shows {count:,} of {total:,}.</source>
   <translation>大多数正在报告的对象同时停止报告的时段。表中显示 {total:,} 个中的 {count:,} 个。</translation>
  </message>
  <message>
   <source>Persistence</source>
   <translation>持续概率</translation>
  </message>
  <message>
   <source>Place</source>
   <translation>地点</translation>
  </message>
  <message>
   <source>Place field</source>
   <translation>地点字段</translation>
  </message>
  <message>
   <source>Place flows</source>
   <translation>地点流向</translation>
  </message>
  <message>
   <source>Place name field</source>
   <translation>地点名称字段</translation>
  </message>
  <message>
   <source>Place size</source>
   <translation>地点大小</translation>
  </message>
  <message>
   <source>Place size (method 'auto')</source>
   <translation>地点大小（“auto”方法）</translation>
  </message>
  <message>
   <source>Place statistics</source>
   <translation>地点统计</translation>
  </message>
  <message>
   <source>Place {place}</source>
   <translation>地点 {place}</translation>
  </message>
  <message>
   <source>Places</source>
   <translation>地点</translation>
  </message>
  <message>
   <source>Places already reached from the origin: cases</source>
   <translation>已从该起点到达过的地点：样本数</translation>
  </message>
  <message>
   <source>Places already reached from the origin: error rate</source>
   <translation>已从该起点到达过的地点：误差率</translation>
  </message>
  <message>
   <source>Places already reached from the origin: top-1</source>
   <translation>已从该起点到达过的地点：top-1</translation>
  </message>
  <message>
   <source>Places by object</source>
   <translation>各对象的地点</translation>
  </message>
  <message>
   <source>Places not yet reached from the origin: cases</source>
   <translation>尚未从该起点到达过的地点：样本数</translation>
  </message>
  <message>
   <source>Places not yet reached from the origin: error rate</source>
   <translation>尚未从该起点到达过的地点：误差率</translation>
  </message>
  <message>
   <source>Places not yet reached from the origin: top-1</source>
   <translation>尚未从该起点到达过的地点：top-1</translation>
  </message>
  <message>
   <source>Places: {places}</source>
   <translation>地点：{places}</translation>
  </message>
  <message>
   <source>Planar and geographic coordinates cannot be combined. Set `space` to the value that was used for the earlier tracks.</source>
   <translation>平面坐标和地理坐标不能混用。请将 `space` 设为先前轨迹所用的值。</translation>
  </message>
  <message>
   <source>Planar coordinates (no CRS)</source>
   <translation>平面坐标（无坐标参照系）</translation>
  </message>
  <message>
   <source>Play or pause</source>
   <translation>播放或暂停</translation>
  </message>
  <message>
   <source>Playback speed: the length of track time that is played in one second.</source>
   <translation>播放速度：每秒播放的轨迹时长。</translation>
  </message>
  <message>
   <source>Points at the most likely next places of each object, with their rank, probability and estimated time of arrival.</source>
   <translation>各对象最可能的下一地点的点，附有排名、概率和预计到达时间。</translation>
  </message>
  <message>
   <source>Points at the most likely places for each object and time, ranked by probability.</source>
   <translation>每个对象在每个时间最可能所在地点的点，按概率排序。</translation>
  </message>
  <message>
   <source>Points or polygons in any CRS, such as your terminals or customers. Each place takes the name of the smallest polygon that contains it, or else of the nearest feature. The outputs get a name field beside each place id. A place without a name is shown by its id.</source>
   <translation>任意坐标参照系的点或多边形，例如您的码头或客户。每个地点采用包含它的最小多边形的名称，否则采用最近要素的名称。输出中每个地点编号旁会增加一个名称字段。没有名称的地点以其编号显示。</translation>
  </message>
  <message>
   <source>Points to assign states to, without training on them. The layer must have the same id and time fields as the training data. If not set, states are assigned to the training data.</source>
   <translation>要赋予状态但不用于训练的点。该图层的 ID 字段和时间字段必须与训练数据相同。若未设置，则为训练数据赋予状态。</translation>
  </message>
  <message>
   <source>Points with states</source>
   <translation>带状态的点</translation>
  </message>
  <message>
   <source>Points without a trip id are split into trips at gaps and stays. To count taxi rides, run 'Build trips' first, and select the trips with a passenger. Only the origin and destination of a trip are used, and the trip is counted in the period in which it departs.

The map initially shows only the largest flows; check the other classes in the layer's legend to show the rest. Trips that start and end in the same zone or cell also form a flow, which is drawn as a ring.</source>
   <translation>没有行程 ID 的点会在数据缺口和停留处划分为行程。要统计出租车载客行程，请先运行“构建行程”，再选择载客的行程。仅使用行程的起点和终点，行程计入其出发时所在的时间段。

地图起初只显示最大的流向；在图层图例中勾选其他类别可显示其余流向。起点和终点位于同一区域或单元的行程也构成流向，绘制为圆环。</translation>
  </message>
  <message>
   <source>Polygons in any CRS that cover the positions of objects at each berth, loading bay or site. If not set, the detected places are the berths.</source>
   <translation>任意坐标参照系的多边形，覆盖对象在各泊位、装卸位或场站的位置。如未设置，则以检测到的地点为泊位。</translation>
  </message>
  <message>
   <source>Polygons in which a stay counts as waiting. If not set, a stay is a wait if the ship swings at anchor for at least an hour or, if berths are set, if it is elsewhere in the port area.</source>
   <translation>在这些多边形内的停留算作等待。如未设置，船舶锚泊偏荡至少一小时的停留算作等待；如设置了泊位，港区内其他位置的停留也算作等待。</translation>
  </message>
  <message>
   <source>Polygons of the port limits. All stays between entering and leaving them form one call. If not set, a move to another berth continues a call only if it is direct, and shorter than 1 km, or slow and shorter than 5 km.</source>
   <translation>港界多边形。从进入到离开之间的所有停留构成一次挂靠。如未设置，只有直接驶往另一泊位且距离小于 1 km，或低速且距离小于 5 km 时，挂靠才会延续。</translation>
  </message>
  <message>
   <source>Port area</source>
   <translation>港区</translation>
  </message>
  <message>
   <source>Port call report</source>
   <translation>港口挂靠报告</translation>
  </message>
  <message>
   <source>Port calls</source>
   <translation>港口挂靠</translation>
  </message>
  <message>
   <source>Position</source>
   <translation>位置</translation>
  </message>
  <message>
   <source>Position error field</source>
   <translation>位置误差字段</translation>
  </message>
  <message>
   <source>Position in {horizon}: within {radius} of the orange dot (80% probability).</source>
   <translation>{horizon}后的位置：距橙色圆点 {radius} 以内（概率 80%）。</translation>
  </message>
  <message>
   <source>Position jump</source>
   <translation>位置跳变</translation>
  </message>
  <message>
   <source>Position noise</source>
   <translation>位置噪声</translation>
  </message>
  <message>
   <source>Position noise (method 'smooth')</source>
   <translation>位置噪声（方法“smooth”）</translation>
  </message>
  <message>
   <source>Positions are interpolated, so an encounter between two fixes is also found, unless the interpolated positions are more uncertain than the encounter distance. An object that stayed where it was during a gap counts as present. If fixes are five minutes or more apart and the positions between them are too uncertain, the distance at nearly simultaneous fixes is used, and each fix stands for its interval. The field 'basis' says which method was used, and the log says how much time could not be searched.

The field 'kind' is 'together' if the objects travel together; 'alongside' if they are stationary at a site that other objects also use, such as an anchorage; 'meeting' if they are stationary elsewhere, or remain close for the duration of a stay; and otherwise 'passing'.

For each pair, expected_s is the time together that is expected by chance, in seconds, and a small p_value means that the observed time is unlikely to be chance. Both come from permutation tests, which shift one object's track to other days and replace it with other objects' tracks. Two ferries on the same timetable, or any two animals of a herd, are therefore not significant, but a tug and its barge are. Saved as CSV, the pairs are an edge list for Gephi, igraph or NetworkX.

A group is three or more objects that remain connected, directly or through each other, by simultaneous encounters. It ends when a member leaves or a new member joins.</source>
   <translation>位置经过插值，因此也能找到发生在两个轨迹点之间的相遇，除非插值位置的不确定度大于相遇距离。在数据缺口期间停留在原处的对象视为在场。如果轨迹点间隔达到五分钟或更长，且其间位置的不确定度过大，则使用近乎同时的轨迹点之间的距离，每个轨迹点代表其所在的时间间隔。字段“basis”说明所用的方法，日志说明有多少时间无法搜索。

字段“kind”的取值：两个对象同行时为“together”；静止于其他对象也使用的场所（如锚地）时为“alongside”；静止于其他位置，或保持邻近达到一次停留的时长时为“meeting”；其余为“passing”。

对于每个对象对，expected_s 是随机情况下预期的共处时长（秒）；p_value 较小表示观测到的时长不太可能出于偶然。两者均来自置换检验：将其中一个对象的轨迹平移到其他日期，以及将其替换为其他对象的轨迹。因此，按同一时刻表运行的两艘渡轮或兽群中的任意两只动物并不显著，而拖轮与其驳船则显著。将对象对保存为 CSV 后，可作为 Gephi、igraph 或 NetworkX 的边列表。

群组是通过同时发生的相遇而直接或间接保持连接的三个或更多对象。有成员离开或新成员加入时，该群组结束。</translation>
  </message>
  <message>
   <source>Positions between the fixes are unknown, so only encounters at simultaneous fixes are found.</source>
   <translation>轨迹点之间的位置未知，因此只能发现同步轨迹点处的相遇。</translation>
  </message>
  <message>
   <source>Positions such as ({x}, {y}) are not longitude and latitude. Check the CRS, and that x and y are not swapped. For planar coordinates, set `space`.</source>
   <translation>({x}, {y}) 等位置不是经纬度。请检查坐标参照系，并确认 x 和 y 没有互换。若为平面坐标，请设置 `space`。</translation>
  </message>
  <message>
   <source>Positions such as ({x}, {y}) are not longitude and latitude. Set CRS, or tick PLANAR if they are not georeferenced. If they are swapped, set X_FIELD and Y_FIELD.</source>
   <translation>({x}, {y}) 等位置不是经纬度。请设置 CRS；如果坐标没有地理参考，请勾选 PLANAR。如果两个坐标颠倒了，请设置 X_FIELD 和 Y_FIELD。</translation>
  </message>
  <message>
   <source>Precision</source>
   <translation>精确率</translation>
  </message>
  <message>
   <source>Predict arrivals</source>
   <translation>预测到达</translation>
  </message>
  <message>
   <source>Predict encounters</source>
   <translation>预测相遇</translation>
  </message>
  <message>
   <source>Predict next place</source>
   <translation>预测下一位置</translation>
  </message>
  <message>
   <source>Predict place by time</source>
   <translation>按时间预测位置</translation>
  </message>
  <message>
   <source>Predict route</source>
   <translation>预测路径</translation>
  </message>
  <message>
   <source>Predict the route, the position and the next place of the selected object from the time cursor, and compare them with its actual movement.</source>
   <translation>从时间游标所在时刻起，预测所选对象的路径、位置和下一地点，并与其实际移动情况比较。</translation>
  </message>
  <message>
   <source>Predicted</source>
   <translation>预测位置</translation>
  </message>
  <message>
   <source>Predicted arrivals</source>
   <translation>预测的到达</translation>
  </message>
  <message>
   <source>Predicted closest distance</source>
   <translation>预测的最近距离</translation>
  </message>
  <message>
   <source>Predicted encounters</source>
   <translation>预测的相遇</translation>
  </message>
  <message>
   <source>Predicted from similar past trips</source>
   <translation>根据相似的历史行程预测</translation>
  </message>
  <message>
   <source>Predicted hexagons</source>
   <translation>预测的六边形</translation>
  </message>
  <message>
   <source>Predicted places</source>
   <translation>预测地点</translation>
  </message>
  <message>
   <source>Predicted places for {count:,} {count:query|queries}. For {fallbacks:,} of them, the daily routine has no data for the object in the time slot, so a fallback was used (see the field 'basis').</source>
   <translation>已为 {count:,} 个查询预测地点。其中 {fallbacks:,} 个查询在日常规律中没有该对象在该时间段的数据，因此使用了后备预测（见字段“basis”）。</translation>
  </message>
  <message>
   <source>Predicted positions</source>
   <translation>预测位置</translation>
  </message>
  <message>
   <source>Predicted probability</source>
   <translation>预测概率</translation>
  </message>
  <message>
   <source>Predicted probability of the first-ranked place</source>
   <translation>排名第一的地点的预测概率</translation>
  </message>
  <message>
   <source>Predicted routes</source>
   <translation>预测路径</translation>
  </message>
  <message>
   <source>Predicted routes for {count:,} {count:track|tracks}, {informed:,} of them from similar trips in the training data.</source>
   <translation>已为 {count:,} 条轨迹预测路径，其中 {informed:,} 条依据训练数据中的相似行程。</translation>
  </message>
  <message>
   <source>Predicted: {state}</source>
   <translation>预测：{state}</translation>
  </message>
  <message>
   <source>Predicting the next place requires several days of training data.</source>
   <translation>预测下一地点需要数天的训练数据。</translation>
  </message>
  <message>
   <source>Prediction time</source>
   <translation>预测时刻</translation>
  </message>
  <message>
   <source>Predicts the route that each moving object will take, and its position after a given time.</source>
   <translation>预测各移动对象将要行经的路径，以及给定时间之后的位置。</translation>
  </message>
  <message>
   <source>Predicts where each object is at a given date and time, from its daily routine.</source>
   <translation>根据各对象的日常规律，预测其在给定日期和时间所在的地点。</translation>
  </message>
  <message>
   <source>Predicts which objects will enter each of your zones, such as berths, depots or restricted areas, with the probability and the estimated time of arrival.</source>
   <translation>预测哪些对象将进入您的各个区域（如泊位、车场或禁区），并给出概率和预计到达时间。</translation>
  </message>
  <message>
   <source>Predicts which pairs of objects will come within a distance of each other, with the probability, time and place.</source>
   <translation>预测哪些对象对将接近到给定距离以内，并给出概率、时间和位置。</translation>
  </message>
  <message>
   <source>PrefixSpan,round,itinerary,pattern,habit</source>
   <translation>PrefixSpan,巡回,行程安排,模式,习惯</translation>
  </message>
  <message>
   <source>Previous result to update</source>
   <translation>要更新的先前结果</translation>
  </message>
  <message>
   <source>Probability</source>
   <translation>概率</translation>
  </message>
  <message>
   <source>Probability of at least {threshold:.0%}</source>
   <translation>概率不低于 {threshold:.0%}</translation>
  </message>
  <message>
   <source>Probability of the predicted place</source>
   <translation>所预测地点的概率</translation>
  </message>
  <message>
   <source>QUESTIONS is set, so both ID_FIELD and TIME_FIELD are required. Choose the fields that hold the object id and the time of each query.</source>
   <translation>已设置 QUESTIONS，因此必须同时设置 ID_FIELD 和 TIME_FIELD。请选择存放每条查询的对象 ID 和时间的字段。</translation>
  </message>
  <message>
   <source>Query table (objects and times to predict)</source>
   <translation>查询表（待预测的对象和时间）</translation>
  </message>
  <message>
   <source>Query tracks</source>
   <translation>查询轨迹</translation>
  </message>
  <message>
   <source>Raises alerts for movement that is unusual for its location, and ranks the objects by how anomalous they are.</source>
   <translation>对相对于所在位置不寻常的移动发出告警，并按异常程度对对象排序。</translation>
  </message>
  <message>
   <source>Random seed</source>
   <translation>随机种子</translation>
  </message>
  <message>
   <source>Range crossing time</source>
   <translation>活动范围穿越时间</translation>
  </message>
  <message>
   <source>Rank</source>
   <translation>排名</translation>
  </message>
  <message>
   <source>Rank of the true destination</source>
   <translation>真实终点的排名</translation>
  </message>
  <message>
   <source>Rank pairs</source>
   <translation>目标对排序</translation>
  </message>
  <message>
   <source>Ranked first</source>
   <translation>排名第一</translation>
  </message>
  <message>
   <source>Ranked pairs</source>
   <translation>对象对排名</translation>
  </message>
  <message>
   <source>Ranked the next places of {moving:,} moving {moving:object|objects} and {stationary:,} stationary {stationary:object|objects}.</source>
   <translation>已为 {moving:,} 个移动对象和 {stationary:,} 个静止对象排出下一地点。</translation>
  </message>
  <message>
   <source>Ranks pairs of objects by the strength of their co-occurrence in a period, from the output of 'Daily co-occurrence'.</source>
   <translation>根据“每日关联共现”的输出，按某一时段内的关联强度对对象对排序。</translation>
  </message>
  <message>
   <source>Ranks the places where each object may stop next, with their probability and estimated time of arrival.</source>
   <translation>对各对象下一次可能停留的地点排序，并给出概率和预计到达时间。</translation>
  </message>
  <message>
   <source>Read {count:,} {count:visit|visits} from '{layer}'.</source>
   <translation>已从“{layer}”读取 {count:,} 次到访。</translation>
  </message>
  <message>
   <source>Read {fixes:,} {fixes:fix|fixes} of {objects:,} {objects:object|objects} from '{layer}'.</source>
   <translation>已从“{layer}”读取 {objects:,} 个对象的 {fixes:,} 个轨迹点。</translation>
  </message>
  <message>
   <source>Reading the tracks…</source>
   <translation>正在读取轨迹…</translation>
  </message>
  <message>
   <source>Reads exported files of positions into one point layer with the fields 'object_id' and 'time', ready for the other tools.</source>
   <translation>将导出的位置文件读入一个带有“object_id”和“time”字段的点图层，供其他工具使用。</translation>
  </message>
  <message>
   <source>Reason</source>
   <translation>原因</translation>
  </message>
  <message>
   <source>Reason for the top alert</source>
   <translation>最高分告警的原因</translation>
  </message>
  <message>
   <source>Recall</source>
   <translation>召回率</translation>
  </message>
  <message>
   <source>Records which pairs of objects were close together on each day, in a table that is the input of 'Rank pairs'.</source>
   <translation>记录每天哪些对象对彼此邻近，所得表格是“目标对排序”的输入。</translation>
  </message>
  <message>
   <source>Regions</source>
   <translation>区域</translation>
  </message>
  <message>
   <source>Regularity</source>
   <translation>规律性</translation>
  </message>
  <message>
   <source>Regularity: {regularity}.</source>
   <translation>规律性：{regularity}。</translation>
  </message>
  <message>
   <source>Rejected points</source>
   <translation>被剔除的点</translation>
  </message>
  <message>
   <source>Relative speed</source>
   <translation>相对速度</translation>
  </message>
  <message>
   <source>Reliable probabilities lie on the diagonal. Below it, a method is overconfident. A larger dot represents more test cases.</source>
   <translation>可靠的概率位于对角线上。位于其下方表示方法过于自信。圆点越大，代表的测试样本越多。</translation>
  </message>
  <message>
   <source>Remove outliers</source>
   <translation>剔除异常点</translation>
  </message>
  <message>
   <source>Removed {count:,} {count:outlier|outliers}.</source>
   <translation>已剔除 {count:,} 个异常点。</translation>
  </message>
  <message>
   <source>Removes outliers, duplicates and rows with an invalid id, time or position, and adds speed and heading to the remaining fixes.</source>
   <translation>剔除异常点、重复点以及 ID、时间或位置无效的行，并为其余轨迹点添加速度和航向。</translation>
  </message>
  <message>
   <source>Report</source>
   <translation>报告</translation>
  </message>
  <message>
   <source>Report: {tool}</source>
   <translation>报告：{tool}</translation>
  </message>
  <message>
   <source>Reported a speed of up to {speed}. The limit in the zone '{zone}' is {expected_speed}.</source>
   <translation>报告的速度最高为 {speed}。区域“{zone}”的限速为 {expected_speed}。</translation>
  </message>
  <message>
   <source>Reported course field</source>
   <translation>报告航向字段</translation>
  </message>
  <message>
   <source>Reported speed field</source>
   <translation>报告速度字段</translation>
  </message>
  <message>
   <source>Resample tracks</source>
   <translation>轨迹重采样</translation>
  </message>
  <message>
   <source>Resampled points</source>
   <translation>重采样点</translation>
  </message>
  <message>
   <source>Resampled {fixes:,} input {fixes:fix|fixes} to {count:,} output {count:point|points}.</source>
   <translation>已将 {fixes:,} 个输入轨迹点重采样为 {count:,} 个输出点。</translation>
  </message>
  <message>
   <source>Resampling interval</source>
   <translation>重采样间隔</translation>
  </message>
  <message>
   <source>Results</source>
   <translation>结果</translation>
  </message>
  <message>
   <source>Right to left</source>
   <translation>从右向左</translation>
  </message>
  <message>
   <source>Routes and distances are unreliable unless the trips are far longer than the position noise.</source>
   <translation>除非行程远长于位置噪声，否则路线和距离不可靠。</translation>
  </message>
  <message>
   <source>Routine</source>
   <translation>日常规律</translation>
  </message>
  <message>
   <source>Rows</source>
   <translation>行数</translation>
  </message>
  <message>
   <source>Run 'Cluster tracks' with these thresholds, and add its outputs as temporary layers.</source>
   <translation>使用这些阈值运行“轨迹聚类”，并将其输出添加为临时图层。</translation>
  </message>
  <message>
   <source>Run 'Daily routine' first. Then enter one date and time for all objects, or choose a query table with an object id and a time in each row. Times without a UTC offset are read in the routine's local time zone, unless you set a time zone for the input.

The field 'basis' shows where the routine had no data for a query. 'overall' means that the object was never observed in that time slot, so its places in the other slots are used. 'fleet' means that the object is not in the routine, so a typical place of the other objects is used.</source>
   <translation>请先运行“日常作息”。然后为所有对象输入一个日期和时间，或选择每行包含对象 ID 和时间的查询表。不带 UTC 偏移的时间按日常规律的当地时区解读，除非您设置了输入的时区。

字段“basis”标明日常规律中缺少相应数据的查询。“overall”表示从未在该时间段观测到该对象，因此使用其在其他时间段的地点。“fleet”表示日常规律中没有该对象，因此使用其他对象的一个典型地点。</translation>
  </message>
  <message>
   <source>SPEED_FIELD is not set, so speeds are measured between consecutive fixes in a zone. Speeding that is briefer than the sampling interval is missed.</source>
   <translation>未设置 SPEED_FIELD，因此速度由区域内相邻的轨迹点计算。短于采样间隔的超速会被漏掉。</translation>
  </message>
  <message>
   <source>SPEED_LIMIT_FIELD contains '{value}', which is not a speed. Use a positive number, optionally followed by km/h, kn, mph or m/s, or leave it empty for no limit.</source>
   <translation>SPEED_LIMIT_FIELD 包含“{value}”，这不是速度。请使用正数，其后可加 km/h、kn、mph 或 m/s；不限速则留空。</translation>
  </message>
  <message>
   <source>SPEED_LIMIT_FIELD or FORBIDDEN_FIELD is set, but RULE_ZONES is not. Choose the polygon layer that has the field.</source>
   <translation>已设置 SPEED_LIMIT_FIELD 或 FORBIDDEN_FIELD，但未设置 RULE_ZONES。请选择包含该字段的面图层。</translation>
  </message>
  <message>
   <source>Sampling interval</source>
   <translation>采样间隔</translation>
  </message>
  <message>
   <source>Sampling intervals</source>
   <translation>采样间隔</translation>
  </message>
  <message>
   <source>Sat</source>
   <translation>周六</translation>
  </message>
  <message>
   <source>Saved model to load</source>
   <translation>要加载的已保存模型</translation>
  </message>
  <message>
   <source>Scenario</source>
   <translation>场景</translation>
  </message>
  <message>
   <source>Score tracks</source>
   <translation>轨迹评分</translation>
  </message>
  <message>
   <source>Scored tracks</source>
   <translation>已评分轨迹</translation>
  </message>
  <message>
   <source>Scored {objects:,} {objects:object|objects}, and raised {count:,} {count:alert|alerts} for anomaly scores above {score:.1f}. Grouping the alerts by place and cause gives {incidents:,} {incidents:incident|incidents}.</source>
   <translation>已对 {objects:,} 个对象评分，并对高于 {score:.1f} 的异常分数发出 {count:,} 条告警。按地点和原因归并后得到 {incidents:,} 起事件。</translation>
  </message>
  <message>
   <source>Search by name or id</source>
   <translation>按名称或 ID 搜索</translation>
  </message>
  <message>
   <source>Segments</source>
   <translation>分段数</translation>
  </message>
  <message>
   <source>Select a layer of tracks.</source>
   <translation>请选择轨迹图层。</translation>
  </message>
  <message>
   <source>Select an object to show its forecast.</source>
   <translation>请选择一个对象以显示其预测。</translation>
  </message>
  <message>
   <source>Select an object to show its timeline.</source>
   <translation>请选择一个对象以显示其时间轴。</translation>
  </message>
  <message>
   <source>Select an output layer of 'Watch list', 'Find encounters' or 'Rank pairs'. Then click a row to show its objects on the map, at the time of that row.</source>
   <translation>请选择“关注名单”“查找相遇”或“目标对排序”的输出图层。然后单击某一行，即可在地图上显示该行的对象在该行时刻的位置。</translation>
  </message>
  <message>
   <source>Select the output layer 'Clustered tracks' of the tool 'Cluster tracks'.</source>
   <translation>请选择“轨迹聚类”工具的输出图层“聚类后的轨迹”。</translation>
  </message>
  <message>
   <source>Semivariance</source>
   <translation>半方差</translation>
  </message>
  <message>
   <source>Separate weekend routine (method 'auto')</source>
   <translation>周末单独的日常规律（“auto”方法）</translation>
  </message>
  <message>
   <source>Sequence id field</source>
   <translation>序列 ID 字段</translation>
  </message>
  <message>
   <source>Set FILES or DIRECTORY to the files to import.</source>
   <translation>请将 FILES 或 DIRECTORY 设为要导入的文件。</translation>
  </message>
  <message>
   <source>Set either WHEN or QUESTIONS. Exactly one of them is required.</source>
   <translation>请设置WHEN或QUESTIONS，二者必须且只能设置其一。</translation>
  </message>
  <message>
   <source>Settings</source>
   <translation>设置</translation>
  </message>
  <message>
   <source>Several objects seem to share an id: the tracks repeatedly jump between distant positions, which affects {count:,} of {total:,} fixes. Set `ids` to the field that identifies each object.</source>
   <translation>似乎有多个对象共用一个编号：轨迹在相距很远的位置之间反复跳变，{total:,} 个轨迹点中有 {count:,} 个受到影响。请将 `ids` 设为能标识每个对象的字段。</translation>
  </message>
  <message>
   <source>Show all features</source>
   <translation>显示全部要素</translation>
  </message>
  <message>
   <source>Show knots and nautical miles</source>
   <translation>以节和海里显示</translation>
  </message>
  <message>
   <source>Show speeds in knots</source>
   <translation>以节显示速度</translation>
  </message>
  <message>
   <source>Silhouette coefficient</source>
   <translation>轮廓系数</translation>
  </message>
  <message>
   <source>Similar numbers of departures and arrivals</source>
   <translation>出发与到达次数相近</translation>
  </message>
  <message>
   <source>Similar to a trip not listed above</source>
   <translation>与上方未列出的行程相似</translation>
  </message>
  <message>
   <source>Similar to trip {trip} of {object}</source>
   <translation>与 {object} 的行程 {trip} 相似</translation>
  </message>
  <message>
   <source>Similar tracks</source>
   <translation>相似轨迹</translation>
  </message>
  <message>
   <source>Simulate tracks</source>
   <translation>模拟轨迹</translation>
  </message>
  <message>
   <source>Simulated tracks</source>
   <translation>模拟的轨迹</translation>
  </message>
  <message>
   <source>Skip the fixes that 'Clean points' would reject: outliers in position or date, positions that repeat while the object moves on, and fixes of a second object with the same id. The log reports how many were skipped. The input layer is not changed.</source>
   <translation>跳过“清洗点”会剔除的轨迹点：位置或日期异常点、对象继续移动时仍重复不变的位置，以及使用同一 ID 的另一对象的轨迹点。日志会报告跳过的数量。输入图层不会被更改。</translation>
  </message>
  <message>
   <source>Skipped input rows</source>
   <translation>跳过的输入行</translation>
  </message>
  <message>
   <source>Skipped {count:,} {count:row|rows} of '{layer}': {reason}.</source>
   <translation>已跳过“{layer}”中的 {count:,} 行：{reason}。</translation>
  </message>
  <message>
   <source>Smaller clusters</source>
   <translation>较小的簇</translation>
  </message>
  <message>
   <source>Smallest third</source>
   <translation>最小的三分之一</translation>
  </message>
  <message>
   <source>Smoothing left most tracks unchanged, because their estimated position noise is zero. To smooth them anyway, set NOISE.</source>
   <translation>由于估计的位置噪声为零，平滑后大多数轨迹保持不变。若仍要平滑，请设置 NOISE。</translation>
  </message>
  <message>
   <source>Some ids differ only in letter case or spaces, and are treated as different objects: {ids}.</source>
   <translation>有些 ID 仅大小写或空格不同，已被视为不同对象：{ids}。</translation>
  </message>
  <message>
   <source>Sorted by accuracy, lowest first. {caption}</source>
   <translation>按准确率从低到高排序。{caption}</translation>
  </message>
  <message>
   <source>Source of the object ids</source>
   <translation>对象 ID 的来源</translation>
  </message>
  <message>
   <source>Speed limit exceeded</source>
   <translation>超速</translation>
  </message>
  <message>
   <source>Speed limit field</source>
   <translation>限速字段</translation>
  </message>
  <message>
   <source>Spent {duration} in the forbidden zone '{zone}'. Fixes in the zone: {n_similar:,}.</source>
   <translation>在禁入区域“{zone}”内停留了 {duration}。区域内的轨迹点：{n_similar:,} 个。</translation>
  </message>
  <message>
   <source>Split at midnight</source>
   <translation>在午夜切分</translation>
  </message>
  <message>
   <source>Split at stays</source>
   <translation>在停留处切分</translation>
  </message>
  <message>
   <source>Split into training and test data</source>
   <translation>训练数据与测试数据的划分方式</translation>
  </message>
  <message>
   <source>Split where this field changes</source>
   <translation>在此字段值变化处切分</translation>
  </message>
  <message>
   <source>Splits each object's track into trips, and writes each trip as a line.</source>
   <translation>将每个对象的轨迹切分为行程，并将每个行程输出为一条线。</translation>
  </message>
  <message>
   <source>Splits the points into trips, groups similar trips into clusters, and flags abnormal trips. It runs 'Build trips' and then 'Cluster tracks'.</source>
   <translation>将轨迹点分割为行程，把相似的行程聚为簇，并标出异常行程。依次运行“构建行程”和“轨迹聚类”。</translation>
  </message>
  <message>
   <source>Standard deviation of speed</source>
   <translation>速度的标准差</translation>
  </message>
  <message>
   <source>Start</source>
   <translation>开始时间</translation>
  </message>
  <message>
   <source>Start of the period</source>
   <translation>时段开始</translation>
  </message>
  <message>
   <source>Start of the period to check</source>
   <translation>待检查时段的起点</translation>
  </message>
  <message>
   <source>Start time</source>
   <translation>开始时间</translation>
  </message>
  <message>
   <source>State</source>
   <translation>状态</translation>
  </message>
  <message>
   <source>States</source>
   <translation>各状态</translation>
  </message>
  <message>
   <source>Stationary</source>
   <translation>静止</translation>
  </message>
  <message>
   <source>Stationary at a site that others also use</source>
   <translation>静止于其他对象也使用的场所</translation>
  </message>
  <message>
   <source>Stationary object: most likely next place</source>
   <translation>静止对象：最可能的下一地点</translation>
  </message>
  <message>
   <source>Stationary object: other candidate places</source>
   <translation>静止对象：其他候选地点</translation>
  </message>
  <message>
   <source>Stationary together</source>
   <translation>共同静止</translation>
  </message>
  <message>
   <source>Status</source>
   <translation>状态</translation>
  </message>
  <message>
   <source>Stay detection method</source>
   <translation>停留检测方法</translation>
  </message>
  <message>
   <source>Stay radius</source>
   <translation>停留半径</translation>
  </message>
  <message>
   <source>Stays</source>
   <translation>停留</translation>
  </message>
  <message>
   <source>Stays and their durations cannot be detected at this sampling interval. If the fixes are check-ins or phone call records, use them as a table of visits instead.</source>
   <translation>在此采样间隔下无法检测停留及其时长。如果轨迹点是签到或通话记录，请改将其用作到访表。</translation>
  </message>
  <message>
   <source>Stays between the fixes are missed, so their number and total duration are underestimated.</source>
   <translation>轨迹点之间的停留会被遗漏，因此停留次数和总时长会被低估。</translation>
  </message>
  <message>
   <source>Stays cannot be distinguished from movements of up to several times the position noise.</source>
   <translation>无法把停留与数倍于位置噪声之内的移动区分开。</translation>
  </message>
  <message>
   <source>Stays, places and dwell times</source>
   <translation>停留、地点和停留时长</translation>
  </message>
  <message>
   <source>Steps with no movement</source>
   <translation>没有位移的步</translation>
  </message>
  <message>
   <source>Stopped for {duration} at a location where the training data has no stop.</source>
   <translation>停留了 {duration}，而训练数据在此处没有停留记录。</translation>
  </message>
  <message>
   <source>Stopped for {duration}. In the training data, none of the {n_compared:,} trips that passed here stopped.</source>
   <translation>停留了 {duration}。训练数据中经过此处的 {n_compared:,} 个行程均未停留。</translation>
  </message>
  <message>
   <source>Stopped for {duration}. Trips in the training data that also stopped here: {n_similar:,} of {n_compared:,}. The longest of those stops lasted {expected_duration}.</source>
   <translation>停留了 {duration}。训练数据中经过此处的 {n_compared:,} 个行程中，有 {n_similar:,} 个也曾停留，最长为 {expected_duration}。</translation>
  </message>
  <message>
   <source>Store in the output GeoPackage what a later run needs to extend it: the settings, the places, and the last fixes of each object. Untick this for a file that you share with someone who may not see those fixes.</source>
   <translation>在输出的 GeoPackage 中存储以后扩展它所需的内容：设置、地点以及各对象最后的轨迹点。如果文件要共享给无权查看这些轨迹点的人，请取消勾选。</translation>
  </message>
  <message>
   <source>Store the data needed for later updates</source>
   <translation>存储以后更新所需的数据</translation>
  </message>
  <message>
   <source>Store the fixes beside the output</source>
   <translation>在输出旁保存轨迹点</translation>
  </message>
  <message>
   <source>Straight lines between the fixes do not follow the actual routes, so distances and speeds are underestimated.</source>
   <translation>轨迹点之间的直线与实际路线不符，因此距离和速度会被低估。</translation>
  </message>
  <message>
   <source>Strong</source>
   <translation>强</translation>
  </message>
  <message>
   <source>Strongest pairs</source>
   <translation>关联最强的对象对</translation>
  </message>
  <message>
   <source>Suitability of the data for each analysis</source>
   <translation>数据对各类分析的适用性</translation>
  </message>
  <message>
   <source>Suitable</source>
   <translation>是否适用</translation>
  </message>
  <message>
   <source>Summarises how each place, such as a berth, zone, den or home, is used: number of visits, dwell time, occupancy and return visits.</source>
   <translation>汇总每个地点（如泊位、区域、巢穴或住所）的使用情况：到访次数、停留时长、占用情况和重访。</translation>
  </message>
  <message>
   <source>Summarises the period, sampling interval and data quality of each object's track. Run it first on a new dataset.</source>
   <translation>汇总每个对象轨迹的时间范围、采样间隔和数据质量。建议对新数据集首先运行本工具。</translation>
  </message>
  <message>
   <source>Summary</source>
   <translation>汇总</translation>
  </message>
  <message>
   <source>Sun</source>
   <translation>周日</translation>
  </message>
  <message>
   <source>Suspicious</source>
   <translation>可疑</translation>
  </message>
  <message>
   <source>Suspicious (between clusters)</source>
   <translation>可疑轨迹（介于簇之间）</translation>
  </message>
  <message>
   <source>TCPA</source>
   <translation>最近会遇时间（TCPA）</translation>
  </message>
  <message>
   <source>TIME_FIELD is not set. Select the field that holds the time of each point, or run 'Import tracks' on the layer's file, which detects its fields.</source>
   <translation>未设置 TIME_FIELD。请选择包含每个点时间的字段，或对该图层的文件运行“导入轨迹”以自动识别字段。</translation>
  </message>
  <message>
   <source>TIME_ZONE differs from the time zone in which the model's training data was read, which is {name}. Check it if the input has times without an offset.</source>
   <translation>TIME_ZONE 与读取模型训练数据时所用的时区（{name}）不同。如果输入中的时间不带时区偏移，请检查此设置。</translation>
  </message>
  <message>
   <source>Task field (such as mission or bus line)</source>
   <translation>任务字段（如任务或公交线路）</translation>
  </message>
  <message>
   <source>Task field values to include</source>
   <translation>要包含的任务字段取值</translation>
  </message>
  <message>
   <source>Test cases</source>
   <translation>测试样本</translation>
  </message>
  <message>
   <source>Test cases by length of the arrival interval</source>
   <translation>按到达时间区间长度分组的测试样本</translation>
  </message>
  <message>
   <source>Test cases by size of the predicted radius</source>
   <translation>按预测半径大小分组的测试样本</translation>
  </message>
  <message>
   <source>Test cases in which the first-ranked place is the true destination.</source>
   <translation>排名第一的地点即真实终点的测试样本。</translation>
  </message>
  <message>
   <source>Test cases in which the true destination is among the first three places.</source>
   <translation>真实终点位于前三个地点之中的测试样本。</translation>
  </message>
  <message>
   <source>Test cases whose error is within the radius that the method predicted. The target is {target:.0%}.</source>
   <translation>误差在该方法预测的半径以内的测试样本。目标为 {target:.0%}。</translation>
  </message>
  <message>
   <source>Test cases with a prediction</source>
   <translation>有预测结果的测试样本</translation>
  </message>
  <message>
   <source>Tested time</source>
   <translation>测试时长</translation>
  </message>
  <message>
   <source>The Brownian motion variance, in square metres per second. A higher value widens the range between fixes. If not set, it is the maximum likelihood estimate for each object.</source>
   <translation>布朗运动方差，单位为平方米每秒。值越大，轨迹点之间的范围越宽。若未设置，则取每个对象的最大似然估计值。</translation>
  </message>
  <message>
   <source>The CRS '{crs}' cannot be transformed to longitude and latitude. Correct it, or set `space` to PLANE for planar coordinates.</source>
   <translation>坐标参考系“{crs}”无法转换为经纬度。请更正，或者对于平面坐标，将 `space` 设为 PLANE。</translation>
  </message>
  <message>
   <source>The CRS of '{name}' is geocentric or vertical, so its X and Y values are not map coordinates. Reproject the layer to a geographic or projected CRS first.</source>
   <translation>图层“{name}”的坐标参照系是地心或垂直坐标系，其 X 和 Y 值不是地图坐标。请先将图层重投影到地理或投影坐标系。</translation>
  </message>
  <message>
   <source>The CRS of coordinates for which the file states none, as in a CSV file. If not set, they are longitude and latitude in WGS 84.</source>
   <translation>文件未声明坐标参考系（如 CSV 文件）时坐标所用的坐标参考系。未设置时，坐标为 WGS 84 经纬度。</translation>
  </message>
  <message>
   <source>The H3 hexagons that each current track may cross, with the probability and the expected time. This output needs the Python package h3.</source>
   <translation>每条当前轨迹可能经过的 H3 六边形，附有概率和预计时间。此输出需要 Python 包 h3。</translation>
  </message>
  <message>
   <source>The H3 resolution of the hexagonal cells that are used if no zones are given. A higher value gives smaller cells. If not set, it is chosen so that a typical trip ends about three cells from its origin.</source>
   <translation>未提供区域时所用六边形单元的 H3 分辨率。值越大，单元越小。若未设置，则自动选择，使典型行程的终点距起点约三个单元。</translation>
  </message>
  <message>
   <source>The H3 resolution of the hexagons, from 0 (largest) to 15 (smallest). It is used only if no zone layer is selected. If not set, it is chosen so that a typical trip crosses about four hexagons.</source>
   <translation>六边形的 H3 分辨率，从 0（最大）到 15（最小）。仅在未选择区域图层时使用。若未设置，则选取使典型行程约穿过四个六边形的分辨率。</translation>
  </message>
  <message>
   <source>The Shapefile {file} would overwrite the separate table {table}. Choose another file name.</source>
   <translation>Shapefile 文件 {file} 将覆盖独立的表 {table}。请选择其他文件名。</translation>
  </message>
  <message>
   <source>The accepted false alert rate, from 0.001 to 1. A lower value gives fewer alerts. Here a trip runs from one long stationary period to the next, and lasts one day at most.</source>
   <translation>可接受的误告警率，范围为 0.001 到 1。值越小，告警越少。此处的行程指从一次长时间静止到下一次长时间静止，最长为一天。</translation>
  </message>
  <message>
   <source>The accuracy of always choosing the most frequent label.</source>
   <translation>始终选择最常见标签时的准确率。</translation>
  </message>
  <message>
   <source>The actual events whose whole forecast horizon lies in the tested time. Recall and lead time refer to these. Precision refers to all warnings in that time.</source>
   <translation>整个预测时长都在测试时长之内的实际事件。召回率和提前时间针对这些事件；精确率针对该时长内的所有预警。</translation>
  </message>
  <message>
   <source>The area of the top alert. The training data is light grey, and the object's track is light blue. Dark grey dots with tails are the other objects at the time of the alert. Each alert is a dot on a thick line, in the colour of its heading. The line is dashed where the route between two fixes is unknown.</source>
   <translation>评分最高的告警所在区域。训练数据为浅灰色，对象的轨迹为浅蓝色。带尾迹的深灰色圆点是告警时刻的其他对象。每条告警是粗线上的一个圆点，颜色与其标题相同。两个轨迹点之间路线未知时，线为虚线。</translation>
  </message>
  <message>
   <source>The areas with their confidence intervals, and each object's variogram and model.</source>
   <translation>面积及其置信区间，以及每个对象的变异函数图和模型。</translation>
  </message>
  <message>
   <source>The best other method, '{baseline}', is correct in {accuracy}. In {new} of the test cases, the destination is not in the training data, so no method can predict it.</source>
   <translation>其他方法中最好的是“{baseline}”，准确率为 {accuracy}。{new} 的测试样本的终点不在训练数据中，任何方法都无法预测。</translation>
  </message>
  <message>
   <source>The bounding box of each place (method 'auto') or region (method 'k-means').</source>
   <translation>每个地点（方法“auto”）或区域（方法“k-means”）的外包矩形。</translation>
  </message>
  <message>
   <source>The centres of the other clusters, for orientation.</source>
   <translation>其他簇的中心，供定位参考。</translation>
  </message>
  <message>
   <source>The character between the columns, or \t for a tab. If not set, it is the comma, semicolon, tab or vertical bar that splits the header and the rows alike.</source>
   <translation>列之间的字符，制表符写作 \t。未设置时，在逗号、分号、制表符和竖线中选用能一致地拆分表头和各行的那一个。</translation>
  </message>
  <message>
   <source>The clustering result `norms` contains no trip that belongs to a cluster, so there is nothing to compare with. Cluster more trips, or use a higher threshold for abnormal trips.</source>
   <translation>聚类结果 `norms` 中没有属于任何簇的行程，因此无法比较。请对更多行程进行聚类，或提高异常行程的阈值。</translation>
  </message>
  <message>
   <source>The coefficient is estimated from a sample of the trips.</source>
   <translation>该系数根据行程的抽样估计。</translation>
  </message>
  <message>
   <source>The column '{name}' has local times without a UTC offset. Set TIME_ZONE to their time zone, such as Europe/Athens.</source>
   <translation>列“{name}”是不带 UTC 偏移的当地时间。请将 TIME_ZONE 设为其时区，如 Europe/Athens。</translation>
  </message>
  <message>
   <source>The column '{name}' is not used as the speed, because its unit cannot be detected.</source>
   <translation>列“{name}”未用作速度，因为无法识别其单位。</translation>
  </message>
  <message>
   <source>The current tracks end at different times, and each is predicted from its own last fix. To predict all of them from one time, set the prediction time.</source>
   <translation>各条当前轨迹的结束时间不同，每条均从其最后一个轨迹点开始预测。若要从同一时刻预测所有轨迹，请设置预测时刻。</translation>
  </message>
  <message>
   <source>The data has the {count:routine|routines} of {count:,} {count:object|objects}. The median regularity is {regularity}: a typical object spends that fraction of a time slot at its main place for the slot.</source>
   <translation>数据包含 {count:,} 个对象的日常规律。规律性的中位数为 {regularity}，即典型对象在一个时间段内位于该时间段主要地点的时间比例。</translation>
  </message>
  <message>
   <source>The data has {count:,} home {count:range|ranges}.</source>
   <translation>数据中有 {count:,} 个活动范围。</translation>
  </message>
  <message>
   <source>The data has {fixes:,} {fixes:fix|fixes} of {objects:,} {objects:object|objects}, from {start} to {end}. It contains {stays:,} {stays:stay|stays} and {trips:,} {trips:trip|trips}. The total distance travelled is {distance}.</source>
   <translation>数据包含 {objects:,} 个对象的 {fixes:,} 个轨迹点，时间从 {start} 到 {end}。其中有 {stays:,} 次停留和 {trips:,} 个行程。总移动距离为 {distance}。</translation>
  </message>
  <message>
   <source>The data has {trips:,} {trips:trip|trips} in {flows:,} {flows:flow|flows} (combinations of origin and destination).</source>
   <translation>数据包含 {trips:,} 个行程，分属 {flows:,} 个流（起点与终点的组合）。</translation>
  </message>
  <message>
   <source>The data has {visits:,} {visits:visit|visits} to {places:,} {places:place|places}. The most visited place is {place}, with {count:,} {count:visit|visits}.</source>
   <translation>数据中有 {visits:,} 次到访，涉及 {places:,} 个地点。到访最多的地点是 {place}，共 {count:,} 次。</translation>
  </message>
  <message>
   <source>The data stored for later updates of the layer '{layer}' is damaged, or does not have the format {expected}. Update the plugin, or restore the file from a backup.</source>
   <translation>为以后更新图层“{layer}”而存储的数据已损坏，或其格式不是 {expected}。请更新插件，或从备份恢复该文件。</translation>
  </message>
  <message>
   <source>The database query failed: {reason}</source>
   <translation>数据库查询失败：{reason}</translation>
  </message>
  <message>
   <source>The date and time at which to predict the place of every object, such as 2024-03-19 15:00. Set either this or a query table.</source>
   <translation>预测所有对象在此日期和时间所在的地点，例如 2024-03-19 15:00。此参数与查询表须设置其一。</translation>
  </message>
  <message>
   <source>The dates in {files} cannot be read: {reason}</source>
   <translation>无法读取 {files} 中的日期：{reason}</translation>
  </message>
  <message>
   <source>The default method 'auto' has a median error of {error} in {count:,} test {count:case|cases}. The best other method, '{baseline}', has a median error of {baseline_error}. A test case is one object in one time slot of a later day.</source>
   <translation>默认方法“auto”在 {count:,} 个测试样本中的误差中位数为 {error}。其他方法中最好的是“{baseline}”，误差中位数为 {baseline_error}。一个测试样本是一个对象在之后某天的一个时间段。</translation>
  </message>
  <message>
   <source>The default method, 'autocorrelated kernel' (AKDE, Fleming et al. 2015), estimates where an animal lives in the long term, with a confidence interval. It fits a movement model that allows for autocorrelation, irregular sampling and location error. An object that is not range-resident gets no range. Check each object's variogram in the report.

'Brownian bridge' (Horne et al. 2007) estimates where the object was during the recorded period, also if it is not resident. 'kernel' (conventional kernel density estimation) underestimates the range of an autocorrelated track. 'convex polygon' is the minimum convex polygon around the fixes nearest to the object's centre, including any unused area between them.

A migrant gets its separate seasonal ranges as one feature. Migrations, distant excursions and a final stationary period, as after a death, are left out and named in the log.</source>
   <translation>默认方法“autocorrelated kernel”（AKDE，Fleming 等，2015）估计动物长期生活的区域，并给出置信区间。它拟合一个考虑自相关、不规则采样和定位误差的运动模型。未定居的对象没有活动范围。请在报告中检查每个对象的变异函数图。

“Brownian bridge”（Horne 等，2007）估计对象在记录期间所在的区域，也适用于未定居的对象。“kernel”（传统核密度估计）会低估自相关轨迹的活动范围。“convex polygon”是最靠近对象中心的轨迹点的最小凸多边形，包含其间未被利用的区域。

迁徙个体的各个季节性活动范围合为一个要素。迁徙、远行以及最后的静止时段（如死亡之后）会被排除，并在日志中列出。</translation>
  </message>
  <message>
   <source>The default method. It combines similar past trips with the current motion.</source>
   <translation>默认方法。将相似的历史行程与当前运动状态相结合。</translation>
  </message>
  <message>
   <source>The default method. It learns how to rank the places from the training data.</source>
   <translation>默认方法。从训练数据中学习如何对地点排序。</translation>
  </message>
  <message>
   <source>The default method. It ranks each object's own places by the time spent there.</source>
   <translation>默认方法。按停留时间对各对象自己的地点排序。</translation>
  </message>
  <message>
   <source>The density-peak score: delta divided by lambda. It is large for the centre of a cluster.</source>
   <translation>密度峰值得分，即 delta 除以 lambda。簇中心的该值较大。</translation>
  </message>
  <message>
   <source>The directory {path} does not exist, or contains no CSV or Parquet file. Set `folder` to the directory of the input files.</source>
   <translation>目录 {path} 不存在，或其中没有 CSV 或 Parquet 文件。请将 `folder` 设为输入文件所在的目录。</translation>
  </message>
  <message>
   <source>The directory {path} does not exist, or has no file of these types: {suffixes}.</source>
   <translation>目录 {path} 不存在，或没有以下类型的文件：{suffixes}。</translation>
  </message>
  <message>
   <source>The distance at the closest point of approach, if both objects keep their present speed and course.</source>
   <translation>两个对象均保持当前速度和航向时，在最近会遇点的距离。</translation>
  </message>
  <message>
   <source>The distance covered between consecutive fixes, at the state's mean speed and the median time between fixes.</source>
   <translation>按该状态的平均速度和轨迹点间隔的中位数计算的相邻轨迹点之间的行进距离。</translation>
  </message>
  <message>
   <source>The distance from a trip to its K-th nearest trip. It is small where many trips are similar, and large for an abnormal trip.</source>
   <translation>一个行程到其第 K 近行程的距离。相似行程多时该值小，异常行程的该值大。</translation>
  </message>
  <message>
   <source>The distance from a trip to the nearest trip with a smaller lambda.</source>
   <translation>一个行程到 lambda 更小的最近行程的距离。</translation>
  </message>
  <message>
   <source>The distance from the first-ranked of these places to the true destination, divided by the object's distance from that destination, averaged over the test cases. Lower is better.</source>
   <translation>此类地点中排名第一者到真实终点的距离除以对象到该终点的距离，再对测试样本取平均。越低越好。</translation>
  </message>
  <message>
   <source>The distance from the first-ranked place to the true destination. It is 0 if more than half of the predictions are correct.</source>
   <translation>排名第一的地点到真实终点的距离。若超过一半的预测正确，则为 0。</translation>
  </message>
  <message>
   <source>The distance from the predicted position to the object's median position in the time slot. Lower is better.</source>
   <translation>预测位置到对象在该时间段的中位位置的距离。越低越好。</translation>
  </message>
  <message>
   <source>The distance from the predicted to the true position at the forecast horizon.</source>
   <translation>到达预测时长时，预测位置到真实位置的距离。</translation>
  </message>
  <message>
   <source>The duration of a visit at each of the most visited places, on a logarithmic scale.</source>
   <translation>到访最多的各地点的单次到访时长，采用对数刻度。</translation>
  </message>
  <message>
   <source>The dwell time that 90% of the visits do not exceed.</source>
   <translation>90% 的到访不超过的停留时长。</translation>
  </message>
  <message>
   <source>The earliest trips are the training data, and the later trips are the test cases. The destination of each test trip is predicted from the first part of that trip, with a model trained only on stays that ended before it began. A trip to a place that is not in the training data counts as a wrong prediction. With a table of visits, each visit is predicted at the start of the previous visit.

Three baselines are tested too. 'fleet lp-mt' is 'lp-mt' with the trips of all objects pooled. 'recency' ranks places by the object's own trips, giving more weight to recent ones. 'stay-put' predicts the place that the object visited last.

The summary also gives the log loss, the calibration error and the metrics of Li et al. (2014). Their combined error rate takes the better of the 'predicted' and 'recommended' lists once the true place is known, so it makes every method look more accurate than it is.</source>
   <translation>最早的行程作为训练数据，其后的行程作为测试样本。每次测试行程的目的地根据该行程的前一部分来预测，所用模型只以该行程开始前已结束的停留进行训练。若行程前往训练数据中没有的地点，则计为预测错误。使用到访表时，每次到访在上一次到访开始时进行预测。

同时测试三个基线。“fleet lp-mt”是汇总所有对象行程的“lp-mt”。“recency”根据对象自身的行程对地点排序，越近期的行程权重越大。“stay-put”预测对象最后到访的地点。

汇总表还给出对数损失、校准误差以及李雯等（2014）的指标。其中的综合误差率是在已知真实地点后，从预测（“predicted”）和推荐（“recommended”）两个列表中取较好者，因此会使每种方法显得比实际更准确。</translation>
  </message>
  <message>
   <source>The earliest trips are the training data. A test case is a time in a later trip at which the object is moving, including just before it stops. Tested trips are then added to the training data. No prediction uses data from after its prediction time, and the default settings are derived from the training data only.

The error is the distance between the predicted and the true position at the forecast horizon. The baseline 'stay-put' predicts that the object remains where it is.

Three fields score the prediction of which hexagon the object enters next. 'top1' and 'top3' are the fractions of test cases in which the true hexagon is ranked first, or among the first three. 'mrr' is its mean reciprocal rank. These fields and the method 'ps-tree' need the Python package h3, and are not available for planar coordinates.</source>
   <translation>最早的行程作为训练数据。一个测试样本是较晚行程中对象正在移动的某个时刻，包括即将停下之前。测试过的行程随后加入训练数据。任何预测都不使用其预测时刻之后的数据，默认设置也只根据训练数据推算。

误差是经过预测时长后，预测位置与真实位置之间的距离。基线“stay-put”预测对象停在原地。

有三个字段衡量对对象下一个进入的六边形的预测。“top1”和“top3”分别是真实六边形排名第一和位列前三的测试样本比例，“mrr”是其平均倒数排名。这些字段和“ps-tree”方法需要 Python 包 h3，且不适用于平面坐标。</translation>
  </message>
  <message>
   <source>The end of the last trip that ends on that day.</source>
   <translation>当天结束的最后一个行程的结束时间。</translation>
  </message>
  <message>
   <source>The end of the period to analyse, in local time. A date without a time includes that whole day. If not set, the period ends with the latest data.</source>
   <translation>待分析时段的结束时间（本地时间）。只有日期而无时刻时，包含当天全天。若未设置，则到最晚的数据为止。</translation>
  </message>
  <message>
   <source>The estimated standard deviation of a position along one axis.</source>
   <translation>位置沿单个坐标轴的标准差估计值。</translation>
  </message>
  <message>
   <source>The existing file {path} cannot be opened for writing: {reason} Choose another file.</source>
   <translation>无法以写入方式打开现有文件 {path}：{reason} 请选择其他文件。</translation>
  </message>
  <message>
   <source>The expression in REJECT_IF cannot be evaluated. Correct this error in it: {reason}</source>
   <translation>无法计算 REJECT_IF 中的表达式。请更正其中的错误：{reason}</translation>
  </message>
  <message>
   <source>The field '{field}', selected as Z_FIELD, contains text that is not a number. Select a field with heights in metres.</source>
   <translation>选作 Z_FIELD 的字段“{field}”含有非数字文本。请选择以米为单位的高度字段。</translation>
  </message>
  <message>
   <source>The field of the named places that holds their names. If not set, it is 'name'.</source>
   <translation>命名地点图层中包含名称的字段。如未设置，则为 'name'。</translation>
  </message>
  <message>
   <source>The field of the query table that identifies the object. It is required with a query table.</source>
   <translation>查询表中标识对象的字段。使用查询表时必须设置。</translation>
  </message>
  <message>
   <source>The field of the query table with the time to predict, as a date-time, text or Unix time. It is required with a query table.</source>
   <translation>查询表中存放要预测的时间的字段，可以是日期时间、文本或 Unix 时间。使用查询表时必须设置。</translation>
  </message>
  <message>
   <source>The field that identifies each moving object, such as a vessel, vehicle or animal. If not set, all points must belong to one object.</source>
   <translation>标识各移动对象（如船舶、车辆或动物）的字段。若未设置，所有点必须属于同一对象。</translation>
  </message>
  <message>
   <source>The field that identifies each trip, if the points are already grouped into trips. If not set, tracks are split into trips at stays and at gaps in the record.</source>
   <translation>点已按行程分组时，标识各行程的字段。若未设置，则在停留和数据缺口处将轨迹分割为行程。</translation>
  </message>
  <message>
   <source>The field that identifies the object that made each visit. By default it is 'object_id'.</source>
   <translation>标识每次到访所属对象的字段。默认为“object_id”。</translation>
  </message>
  <message>
   <source>The field that is true, yes or 1 for each zone that no object may enter.</source>
   <translation>对于任何对象都不得进入的区域，其值为 true、yes 或 1 的字段。</translation>
  </message>
  <message>
   <source>The field that names each gate. Lines with the same name form one gate. If not set, the feature id is the name.</source>
   <translation>为各断面命名的字段。同名的线构成一个断面。若未设置，则以要素 ID 为名称。</translation>
  </message>
  <message>
   <source>The field that states what the object is doing, such as its mission or bus line. If not set, tasks are not distinguished.</source>
   <translation>说明对象正在做什么的字段，例如其执行的任务或公交线路。若未设置，则不区分任务。</translation>
  </message>
  <message>
   <source>The field with each berth's name. Polygons with the same name form one berth. If not set, the feature id is the name.</source>
   <translation>包含各泊位名称的字段。同名的多边形构成一个泊位。如未设置，则以要素编号为名称。</translation>
  </message>
  <message>
   <source>The field with each object's name, which is shown in output layers, map labels and reports. An object without a name is shown by its id.</source>
   <translation>存放各对象名称的字段，名称会显示在输出图层、地图标注和报告中。没有名称的对象显示其 ID。</translation>
  </message>
  <message>
   <source>The field with each zone's maximum speed; empty or 0 means no limit.</source>
   <translation>包含各区域最高速度的字段；空值或 0 表示不限速。</translation>
  </message>
  <message>
   <source>The field with each zone's name, for the explanations. If not set, it is the feature id.</source>
   <translation>记录各区域名称的字段，用于说明文字。未设置时使用要素 ID。</translation>
  </message>
  <message>
   <source>The field with each zone's name. Polygons with the same name form one zone. If not set, each feature is a zone that is named by its feature id.</source>
   <translation>存放各区域名称的字段。同名的多边形构成一个区域。若未设置，每个要素为一个区域，以其要素 ID 命名。</translation>
  </message>
  <message>
   <source>The field with the accuracy that the device reported for each fix: a distance in metres, an Argos location class, or HDOP. It is used to find outliers and to judge how certain a position is. If not set, the error is estimated from the fixes.</source>
   <translation>设备为每个轨迹点报告的精度所在的字段：以米为单位的距离、Argos 定位等级或 HDOP。用于查找异常点和判断位置的确定程度。若未设置，则根据轨迹点估计误差。</translation>
  </message>
  <message>
   <source>The field with the course that the object reported at each fix, in degrees clockwise from north, such as COG in AIS data. It is used together with the reported speed. If not set, courses are computed from the positions.</source>
   <translation>对象在每个轨迹点报告的航向所在的字段，以正北起顺时针的度数表示，如 AIS 数据中的 COG。它与报告速度一起使用。若未设置，则根据位置计算航向。</translation>
  </message>
  <message>
   <source>The field with the height of each fix, in metres. If not set, the Z values of the geometries are used.</source>
   <translation>存放各轨迹点高度的字段，单位为米。若未设置，则使用几何图形的 Z 值。</translation>
  </message>
  <message>
   <source>The field with the id or name of the visited place. By default it is 'place_id'.</source>
   <translation>存放到访地点 ID 或名称的字段。默认为“place_id”。</translation>
  </message>
  <message>
   <source>The field with the known state of some fixes, and NULL for the others. It must have 2 to 20 distinct values. If not set, states are found without labels.</source>
   <translation>包含部分轨迹点已知状态的字段，其余轨迹点为 NULL。必须有 2 到 20 个不同的值。若未设置，则在无标签的情况下识别状态。</translation>
  </message>
  <message>
   <source>The field with the speed over ground that the object reported at each fix, such as SOG in AIS data. It is used to find outliers, and to tell whether the object stopped during a gap. If not set, speeds are computed from the positions.</source>
   <translation>对象在每个轨迹点报告的对地速度所在的字段，如 AIS 数据中的 SOG。用于查找异常点，以及判断对象在数据缺口期间是否停止。若未设置，则根据位置计算速度。</translation>
  </message>
  <message>
   <source>The field with the time at which each visit began. By default it is 'start_time'.</source>
   <translation>存放每次到访开始时间的字段。默认为“start_time”。</translation>
  </message>
  <message>
   <source>The field with the time at which each visit ended, if the layer has one. By default it is 'end_time'.</source>
   <translation>存放每次到访结束时间的字段（如果图层中有）。默认为“end_time”。</translation>
  </message>
  <message>
   <source>The field with the time of day, such as 08:05, if the time field holds only the date. If not set, the time field must hold both.</source>
   <translation>时间字段只含日期时，存放当日时刻（如 08:05）的字段。若未设置，时间字段须同时包含两者。</translation>
  </message>
  <message>
   <source>The field with the time of each fix: a date-time, text such as 2024-03-20 08:05, or Unix time in seconds or milliseconds. It is required for a point layer.</source>
   <translation>存放各轨迹点时间的字段：日期时间、形如 2024-03-20 08:05 的文本，或以秒或毫秒计的 Unix 时间。点图层必须设置。</translation>
  </message>
  <message>
   <source>The file '{name}' mixes Windows (CRLF) and Unix (LF) line endings, so QGIS drops rows after line {line:,}. Save the file with one type of line ending and add it again.</source>
   <translation>文件“{name}”混用了 Windows (CRLF) 和 Unix (LF) 换行符，因此 QGIS 会丢弃第 {line:,} 行之后的部分行。请用同一种换行符保存该文件，然后重新添加。</translation>
  </message>
  <message>
   <source>The file (.tmm) in which to save the trained model for later runs. It may be the file that was loaded. It contains the training data, so share it only with people who may see that data. If not set, the model is not saved.</source>
   <translation>用于保存已训练模型的文件（.tmm），供以后运行时使用。可以就是所加载的那个文件。文件中包含训练数据，因此只应分享给有权查看这些数据的人。若未设置，则不保存模型。</translation>
  </message>
  <message>
   <source>The file that holds the results of all nights. For the first night, type the path of a new file that ends in .gpkg.</source>
   <translation>保存所有夜间结果的文件。首次运行时，请输入以 .gpkg 结尾的新文件路径。</translation>
  </message>
  <message>
   <source>The file {path} cannot be opened: {reason}</source>
   <translation>无法打开文件 {path}：{reason}</translation>
  </message>
  <message>
   <source>The file {path} cannot be read: {reason}</source>
   <translation>无法读取文件 {path}：{reason}</translation>
  </message>
  <message>
   <source>The file {path} cannot be read: {reason}. Live continues when it is available.</source>
   <translation>无法读取文件 {path}：{reason}。文件可用后，“实时”将继续。</translation>
  </message>
  <message>
   <source>The file {path} contains a model of type '{model_type}', which this release of TrackMiner does not support. Update the plugin.</source>
   <translation>文件 {path} 包含类型为“{model_type}”的模型，当前版本的 TrackMiner 不支持该类型。请更新插件。</translation>
  </message>
  <message>
   <source>The file {path} has the format {actual}, but this release of TrackMiner expects {expected}. Check that it is the right file, or update the plugin.</source>
   <translation>文件 {path} 的格式为 {actual}，但此版本的 TrackMiner 需要 {expected}。请确认文件是否正确，或更新插件。</translation>
  </message>
  <message>
   <source>The file {path} is damaged, or was not written by TrackMiner. Check that it is the right file, or restore it from a backup.</source>
   <translation>文件 {path} 已损坏，或不是由 TrackMiner 写入的。请确认文件是否正确，或从备份恢复。</translation>
  </message>
  <message>
   <source>The files have no rows to import.</source>
   <translation>文件中没有可导入的行。</translation>
  </message>
  <message>
   <source>The files in {path} have no data rows.</source>
   <translation>{path} 中的文件没有数据行。</translation>
  </message>
  <message>
   <source>The files to import. They may differ in format and in columns.</source>
   <translation>要导入的文件。它们的格式和列可以不同。</translation>
  </message>
  <message>
   <source>The first {count:,} charts are shown.</source>
   <translation>仅显示前 {count:,} 幅图。</translation>
  </message>
  <message>
   <source>The first {count:,} rows are shown.</source>
   <translation>仅显示前 {count:,} 行。</translation>
  </message>
  <message>
   <source>The fixes are stored beside the layer in {file}, for later updates. That file contains the full tracks, so leave it out when you share the result.</source>
   <translation>轨迹点已保存在图层旁的 {file} 中，供以后更新使用。该文件包含完整的轨迹，分享结果时请勿附带。</translation>
  </message>
  <message>
   <source>The fixes cannot be stored beside OUTPUT, because it is a database table or a layer to append to. The .fixes.npz file beside PREVIOUS is unchanged.</source>
   <translation>无法在OUTPUT旁保存轨迹点，因为它是数据库表或要追加到的图层。PREVIOUS旁的 .fixes.npz 文件保持不变。</translation>
  </message>
  <message>
   <source>The fixes of the resampled tracks, each with its speed, heading and turn angle.</source>
   <translation>重采样后轨迹的轨迹点，各自附有速度、航向和转向角。</translation>
  </message>
  <message>
   <source>The fixes with the input's fields, plus state and state_probability. A fix that has a label keeps it.</source>
   <translation>轨迹点及输入的字段，另加 state 和 state_probability。已有标签的轨迹点保留其标签。</translation>
  </message>
  <message>
   <source>The following values of {parameter} match nothing in the layer: {items}.</source>
   <translation>{parameter}中的以下值在图层中没有匹配项：{items}。</translation>
  </message>
  <message>
   <source>The forecast horizon: how far ahead positions and warnings are predicted, in minutes. With 'Automatic', it is derived from the training data.</source>
   <translation>预测时长：预测多长时间之后的位置和预警，单位为分钟。设为“自动”时，由训练数据推算。</translation>
  </message>
  <message>
   <source>The format of the input times. For text, enter a pattern such as %d/%m/%Y %H:%M or dd/MM/yyyy HH:mm. For numbers, enter unix, unix_ms, excel, matlab, or a unit and an origin such as 'days since 2023-12-31'. If not set, the format is detected, and ambiguous times cause an error.</source>
   <translation>输入时间的格式。文本请输入格式串，如 %d/%m/%Y %H:%M 或 dd/MM/yyyy HH:mm。数值请输入 unix、unix_ms、excel、matlab，或单位加起点，如“days since 2023-12-31”。若未设置，则自动检测格式，时间有歧义时会报错。</translation>
  </message>
  <message>
   <source>The format of {file} is not supported: it may alter fields, times or coordinates, or its driver is not installed. Choose one of: {extensions}. QGIS can then export the result to other formats.</source>
   <translation>不支持 {file} 的格式：该格式可能改变字段、时间或坐标，或其驱动未安装。请选择以下格式之一：{extensions}。之后可用 QGIS 将结果导出为其他格式。</translation>
  </message>
  <message>
   <source>The fraction of each test trip's duration that has passed when its destination is predicted, from 0 (at departure) to 1 (at arrival). It has no effect on a table of visits.</source>
   <translation>预测目的地时，测试行程已经过的时长比例，取 0（出发时）到 1（到达时）。对到访表不起作用。</translation>
  </message>
  <message>
   <source>The fraction of test cases for which the method made a prediction. The others count as wrong.</source>
   <translation>该方法给出了预测的测试样本所占的比例。其余样本计为错误。</translation>
  </message>
  <message>
   <source>The fraction of test cases in which the first-ranked route follows past trips, instead of extrapolating the current motion.</source>
   <translation>排名第一的路径沿用过去的行程、而非外推当前运动的测试样本所占的比例。</translation>
  </message>
  <message>
   <source>The fraction of test cases in which the hexagon that the object enters next is ranked among the first three.</source>
   <translation>对象进入的下一个六边形位于前三名的测试样本所占的比例。</translation>
  </message>
  <message>
   <source>The fraction of test cases in which the hexagon that the object enters next is ranked first.</source>
   <translation>对象进入的下一个六边形排名第一的测试样本所占的比例。</translation>
  </message>
  <message>
   <source>The fraction of test cases with at most this error. A higher curve is better.</source>
   <translation>误差不超过该值的测试样本的比例。曲线越高越好。</translation>
  </message>
  <message>
   <source>The fraction of the actual encounters or arrivals that were preceded by a warning.</source>
   <translation>实际发生的相遇或到达中，事先得到预警的比例。</translation>
  </message>
  <message>
   <source>The fraction of the fixes predicted as this state that have this label.</source>
   <translation>被预测为此状态的轨迹点中，具有此标签的比例。</translation>
  </message>
  <message>
   <source>The fraction of the fixes with this label that were predicted correctly.</source>
   <translation>具有此标签的轨迹点中，被正确预测的比例。</translation>
  </message>
  <message>
   <source>The fraction of the input that is the initial training data, from 0.01 to 0.99. The earliest data is used for training. The later data is predicted in order of time, and is added to the training data once it has been tested.</source>
   <translation>输入中用作初始训练数据的比例，取 0.01 到 0.99。最早的数据用于训练。其后的数据按时间顺序预测，测试之后再加入训练数据。</translation>
  </message>
  <message>
   <source>The fraction of the total dwell time that is between 22:00 and 06:00.</source>
   <translation>总停留时长中处于 22:00 至 06:00 的比例。</translation>
  </message>
  <message>
   <source>The fraction of the tracked time that objects spent moving.</source>
   <translation>有记录的时间中，对象处于移动状态的比例。</translation>
  </message>
  <message>
   <source>The fraction of the warnings that were followed by the predicted encounter or arrival.</source>
   <translation>预警中，所预测的相遇或到达随后确实发生的比例。</translation>
  </message>
  <message>
   <source>The fractions of an object's time that its ranges contain, separated by commas, such as 0.5, 0.95. Percentages, such as 50, 95, are also accepted. One range is estimated for each level.</source>
   <translation>各活动范围所包含的对象时间比例，以逗号分隔，如 0.5, 0.95。也可使用百分数，如 50, 95。每个水平估计一个活动范围。</translation>
  </message>
  <message>
   <source>The gates of '{name}' are not lines. Select a line layer.</source>
   <translation>图层“{name}”中的断面不是线。请选择线图层。</translation>
  </message>
  <message>
   <source>The highest speed that several consecutive fixes confirm.</source>
   <translation>由多个连续轨迹点证实的最高速度。</translation>
  </message>
  <message>
   <source>The highest-ranked pair is {a} and {b}, with {duration} together.</source>
   <translation>排名最高的对象对是 {a} 和 {b}，共处 {duration}。</translation>
  </message>
  <message>
   <source>The home range estimator. Only 'autocorrelated kernel' gives confidence intervals. For the area that a travelling object used, choose 'Brownian bridge'.</source>
   <translation>活动范围估计方法。只有“autocorrelated kernel”给出置信区间。若要得到行进中的对象利用过的区域，请选择“Brownian bridge”。</translation>
  </message>
  <message>
   <source>The id '{value}' is not valid UTF-8. Save the file as UTF-8, or set `encoding`, for example to cp1252.</source>
   <translation>ID“{value}”不是有效的 UTF-8。请将文件另存为 UTF-8，或设置 `encoding`，例如 cp1252。</translation>
  </message>
  <message>
   <source>The id column contains both text and numbers. Convert all ids to text.</source>
   <translation>ID 列同时包含文本和数字。请将所有 ID 转换为文本。</translation>
  </message>
  <message>
   <source>The id of the object's main place in that time slot, as in the field 'place_id' of the output layers.</source>
   <translation>对象在该时间段的主要地点的编号，与输出图层的字段“place_id”一致。</translation>
  </message>
  <message>
   <source>The ids of the objects to analyse, separated by commas. Put an id that contains a comma in double quotes. If not set, all objects are included.</source>
   <translation>待分析对象的 ID，以逗号分隔。含逗号的 ID 请用英文双引号括起。若未设置，则包含所有对象。</translation>
  </message>
  <message>
   <source>The input has no valid fixes.</source>
   <translation>输入中没有有效的轨迹点。</translation>
  </message>
  <message>
   <source>The input is a layer of visits from 'Detect stays' or 'Zone visits', or your own table of visits. A visit whose end was not recorded is treated as lasting at least its recorded duration (censored), so it does not bias the dwell time. If too few visits have a recorded end, the dwell time is NULL.

An object's place has the role 'home' if the object spends most of its night time (22:00 to 06:00) there, and no other place has more of its total time. Another place has the role 'work' if the object spends most of its working hours (weekdays, 09:00 to 17:00) away from home there. Each role requires at least three days, and twice as much time as at the second-ranked place. All remaining places have the role 'other'.</source>
   <translation>输入为“检测停留”或“区域到访”输出的到访图层，或您自己的到访表。未记录到结束时刻的到访被视为至少持续了已记录的时长（删失），因此不会使停留时长产生偏差。若记录到结束时刻的到访过少，则停留时长为 NULL。

若对象的大部分夜间时间（22:00 至 06:00）在某地点度过，且在该处的总时间也最多，则该地点的角色为“home”。若对象不在住所的工作时间（工作日 09:00 至 17:00）大部分在另一地点度过，则该地点的角色为“work”。每种角色都要求至少三天，且时间达到排名第二的地点的两倍。其余地点的角色均为“other”。</translation>
  </message>
  <message>
   <source>The largest flow between two different places is from {origin} to {destination}, with {count:,} {count:trip|trips}.</source>
   <translation>两个不同地点之间最大的流是从 {origin} 到 {destination}，有 {count:,} 个行程。</translation>
  </message>
  <message>
   <source>The layer '{layer}' cannot be read. Repair its data source, or select another layer.</source>
   <translation>无法读取图层“{layer}”。请修复其数据源，或选择其他图层。</translation>
  </message>
  <message>
   <source>The layer '{layer}' changed while the tool was reading it. Run the tool again, or export a copy of the layer and use that as the input.</source>
   <translation>图层“{layer}”在工具读取期间发生了变化。请重新运行工具，或导出该图层的副本并将其用作输入。</translation>
  </message>
  <message>
   <source>The layer '{layer}' has been changed since '{tool}' wrote it, and cannot be read. Use the unedited layer, or run that tool again. Invalid or missing data: {reason}</source>
   <translation>图层“{layer}”在“{tool}”写出之后被修改过，无法读取。请使用未经编辑的图层，或重新运行该工具。无效或缺失的数据：{reason}</translation>
  </message>
  <message>
   <source>The layer '{layer}' has no field '{field}'. Select one of its fields: {fields}.</source>
   <translation>图层“{layer}”没有字段“{field}”。请从其字段中选择一个：{fields}。</translation>
  </message>
  <message>
   <source>The layer '{layer}' has no fixes. Select a cluster layer that contains trips.</source>
   <translation>图层“{layer}”没有轨迹点。请选择包含行程的簇图层。</translation>
  </message>
  <message>
   <source>The layer '{layer}' has no fixes. Select a layer that has positions with times.</source>
   <translation>图层“{layer}”没有轨迹点。请选择含有位置和时间的图层。</translation>
  </message>
  <message>
   <source>The layer '{layer}' has the format {actual}, but this release of TrackMiner expects {expected} or an earlier version of it. Check that you selected the right layer, or update the plugin.</source>
   <translation>图层“{layer}”的格式为 {actual}，而此版本的 TrackMiner 需要 {expected} 或其更早版本。请检查所选图层是否正确，或更新插件。</translation>
  </message>
  <message>
   <source>The layer '{layer}' is not the complete main output of '{tool}': it lacks {missing}. Run that tool first, and use its first output with all fields.</source>
   <translation>图层“{layer}”不是“{tool}”的完整主输出：缺少 {missing}。请先运行该工具，并使用其第一个输出，保留全部字段。</translation>
  </message>
  <message>
   <source>The layer '{layer}' mixes rows from several runs of '{tool}'. Use the output of one run.</source>
   <translation>图层“{layer}”混有“{tool}”多次运行的行。请使用单次运行的输出。</translation>
  </message>
  <message>
   <source>The layer '{name}' has more than {max_count:,} points, which is the maximum for one run. Filter it to fewer objects or a shorter period.</source>
   <translation>图层“{name}”的点数超过单次运行的上限 {max_count:,}。请筛选图层，减少对象或缩短时段。</translation>
  </message>
  <message>
   <source>The layer '{name}' has no CRS that locates it on the Earth, so distances cannot be computed. Assign its CRS (Layer Properties &gt; Source), or tick PLANAR if its coordinates are planar, as in video or indoor tracks.</source>
   <translation>图层“{name}”没有可将其定位到地球上的坐标参照系，因此无法计算距离。请为其指定坐标参照系（图层属性 &gt; 源）；如果是视频或室内轨迹等平面坐标，请勾选 PLANAR 。</translation>
  </message>
  <message>
   <source>The layer '{name}' has no points. If it is a table with coordinates, run 'Import tracks' on its file, and use the output.</source>
   <translation>图层“{name}”没有点。如果它是带坐标的表，请对其文件运行“导入轨迹”，并使用其输出。</translation>
  </message>
  <message>
   <source>The layer has no field 'object_id', so all visits are treated as those of one object. If another field identifies the objects, choose it as {parameter}.</source>
   <translation>图层没有“object_id”字段，因此所有到访都被视为属于同一对象。如果有其他字段标识对象，请将其选为 {parameter}。</translation>
  </message>
  <message>
   <source>The length of the periods in the occupancy table, in minutes (1440 is one day). If not set, it is ten minutes, an hour, a day or a week, depending on the time span of the data.</source>
   <translation>占用情况表中时间段的长度，单位为分钟（1440 为一天）。若未设置，则根据数据的时间跨度取十分钟、一小时、一天或一周。</translation>
  </message>
  <message>
   <source>The length of the periods in which crossings are counted, in minutes (1440 is one day). If not set, it is ten minutes, an hour, a day or a week, depending on the time span of the data.</source>
   <translation>统计穿越次数的时间段长度，单位为分钟（1440 为一天）。若未设置，则根据数据的时间跨度取十分钟、一小时、一天或一周。</translation>
  </message>
  <message>
   <source>The length of the periods in which trips are counted, in minutes (1440 is one day). If not set, all trips are counted together.</source>
   <translation>统计行程数的时间段长度，单位为分钟（1440 为一天）。若未设置，则所有行程合并统计。</translation>
  </message>
  <message>
   <source>The length of the periods that get their own hexagons, in minutes (1440 is one day, and 10080 one week). If not set, the whole time span is counted together.</source>
   <translation>各自生成六边形的时段长度，单位为分钟（1440 为一天，10080 为一周）。如未设置，整个时间范围合并统计。</translation>
  </message>
  <message>
   <source>The limit for outlier removal. It is not a speed that the object has reached.</source>
   <translation>异常点剔除所用的上限，并非对象实际达到的速度。</translation>
  </message>
  <message>
   <source>The line '{name}' has {time_count:,} times for {vertex_count:,} vertices, so they cannot be matched.</source>
   <translation>线“{name}”有 {vertex_count:,} 个顶点，却有 {time_count:,} 个时间，因此无法对应。</translation>
  </message>
  <message>
   <source>The line is the gamma threshold. By default it is just below the lowest gamma of any centre, and a trip above it is a centre only if a drop in density separates it from the other clusters. Set 'Minimum density-peak score of a cluster centre (gamma)' to select the centres by gamma alone.</source>
   <translation>虚线是 gamma 阈值。默认情况下，它略低于各簇中心的最小 gamma；高于它的行程只有在与其他簇之间存在密度下降时才是簇中心。设置“簇中心的最小密度峰值得分（gamma）”可仅按 gamma 选择簇中心。</translation>
  </message>
  <message>
   <source>The lines have no timestamps, so their speeds cannot be compared. Set `by_route` to compare only their routes.</source>
   <translation>这些线没有时间戳，无法比较速度。请设置 `by_route`，仅比较路线。</translation>
  </message>
  <message>
   <source>The lines of '{name}' have no times (M values). If its file has a time for each vertex, as KML tracks, GeoJSON and GPX can, run 'Import tracks' on that file. Otherwise use the original points, or the lines from 'Build trips'. If the tool has the parameter COMPARE, you can instead set it to 'route only' or 'path', which need no times.</source>
   <translation>“{name}”的线没有时间（M 值）。如果其文件中每个顶点都有时间（KML 轨迹、GeoJSON 和 GPX 可以如此），请对该文件运行“导入轨迹”。否则请使用原始的点，或“构建行程”生成的线。如果工具有参数 COMPARE，也可以将其设为不需要时间的“route only”或“path”。</translation>
  </message>
  <message>
   <source>The list '{text}' cannot be read: {reason}. Separate the items with commas, and put double quotes around an item that contains a comma.</source>
   <translation>无法读取列表“{text}”：{reason}。请用逗号分隔各项，并用双引号括起含有逗号的项。</translation>
  </message>
  <message>
   <source>The loaded model has {count:,} {count:row|rows} of training data, up to {time}. Its saved settings are used.</source>
   <translation>所加载的模型有 {count:,} 行训练数据，截至 {time}。将使用其中保存的设置。</translation>
  </message>
  <message>
   <source>The loaded model keeps its saved settings, so these parameters have no effect: {parameters}.</source>
   <translation>所加载的模型沿用其保存的设置，因此以下参数不起作用：{parameters}。</translation>
  </message>
  <message>
   <source>The local times at which the time slots start, separated by commas, such as 22,6,7:30,17. Each slot ends where the next one starts, and the last slot ends where the first one starts.</source>
   <translation>各时间段开始的当地时间，用逗号分隔，例如 22,6,7:30,17。每个时间段在下一个时间段开始时结束，最后一个时间段在第一个时间段开始时结束。</translation>
  </message>
  <message>
   <source>The location error that the model separates from the movement. It is 0 if no error was reported and none could be estimated from the fixes.</source>
   <translation>模型从运动中分离出的定位误差。若未报告误差且无法从轨迹点估计出误差，则为 0。</translation>
  </message>
  <message>
   <source>The longest time without fixes, in minutes, that counts as time spent at a place if the object reappears there. If not set, a gap of up to a day counts if the object evidently stayed where it was.</source>
   <translation>对象在同一地点重新出现时，计为在该地点停留的最长无轨迹点时间（分钟）。若未设置，且有证据表明对象留在原地，则不超过一天的数据缺口会被计入。</translation>
  </message>
  <message>
   <source>The longest track would have {count:,.0f} time windows, and the limit is {limit:,}. Check its timestamps, split it into trips, increase `window_points`, or set `by_route` to compare only the routes.</source>
   <translation>最长的轨迹将有 {count:,.0f} 个时间窗口，上限为 {limit:,}。请检查其时间戳、将其切分为行程、增大 `window_points`，或设置 `by_route` 仅比较路线。</translation>
  </message>
  <message>
   <source>The map shows a sample of the abnormal trips. Number of trips by reason: {counts}</source>
   <translation>地图显示的是异常行程的抽样。各原因的行程数：{counts}</translation>
  </message>
  <message>
   <source>The maximum distance, in metres, between the simplified and the original position at any time. If not set, it is three times each object's position noise or a quarter of its stay radius, whichever is greater.</source>
   <translation>任一时刻简化后的位置与原位置之间的最大距离（米）。若未设置，取各对象位置噪声的三倍与其停留半径的四分之一中的较大者。</translation>
  </message>
  <message>
   <source>The maximum distance, in metres, that an object may move and still count as staying in one place. If not set, it is derived for each object from its speed and its position noise.</source>
   <translation>对象仍被视为在同一地点停留时可移动的最大距离，单位为米。若未设置，则根据各对象的速度和定位噪声分别推算。</translation>
  </message>
  <message>
   <source>The maximum number of most recently visited places from which the method 'ppm-c' predicts the next place.</source>
   <translation>“ppm-c”方法预测下一地点时，最多依据最近到访的多少个地点。</translation>
  </message>
  <message>
   <source>The maximum number of objects at the place at the same time.</source>
   <translation>同时位于该地点的最大对象数。</translation>
  </message>
  <message>
   <source>The maximum number of other places that may be visited between two consecutive places of a pattern. If not set, there is no limit.</source>
   <translation>模式中相邻两个地点之间最多可到访的其他地点数。若未设置，则不限制。</translation>
  </message>
  <message>
   <source>The maximum time between two consecutive fixes, in minutes, across which positions are interpolated. If not set, each gap is classified from the data: the object stayed where it was, it travelled on, or nothing is known about it.</source>
   <translation>对位置进行插值的两个相邻轨迹点之间的最长时间（分钟）。若未设置，则根据数据对每个数据缺口分类：对象留在原地、继续行进，或情况未知。</translation>
  </message>
  <message>
   <source>The maximum time between two consecutive fixes, in minutes, across which positions are interpolated. If not set, it is derived from each object's sampling interval.</source>
   <translation>对位置进行插值的两个相邻轨迹点之间的最长时间（分钟）。若未设置，则由每个对象的采样间隔推导。</translation>
  </message>
  <message>
   <source>The maximum time between two consecutive visits, in minutes. A longer time is a gap in the record, and is not counted as a move. If not set, it is about ten times each object's median travel time, and at least one day.</source>
   <translation>相邻两次到访之间的最长时间，单位为分钟。更长的时间视为数据缺口，不计为移动。若未设置，则约为每个对象行程时间中位数的十倍，且至少为一天。</translation>
  </message>
  <message>
   <source>The maximum time without fixes, in minutes, that a stay may contain. An object that reappears at the same position within this time is assumed to have stayed there. If not set, it is one day, or the minimum stay duration if that is longer. With the method 'auto', it is a week for objects sampled at least every 15 minutes.</source>
   <translation>一次停留中允许的最长无轨迹点时间（分钟）。对象在此时间内于同一位置重新出现，即视为一直停留在那里。若未设置，则为一天；若最短停留时长更长，则取后者。使用方法 'auto' 时，对于至少每 15 分钟采样一次的对象，此值为一周。</translation>
  </message>
  <message>
   <source>The maximum width of a place (a group of nearby stays), in metres. If not set, each place's width follows from the spread of its stays. With the place method 'grid', it is then three times the stay radius.</source>
   <translation>地点（一组邻近的停留）的最大宽度，单位为米。若未设置，各地点的宽度由其停留的分布范围决定；地点方法为“grid”时，则为停留半径的三倍。</translation>
  </message>
  <message>
   <source>The mean difference between the predicted probability and the observed accuracy.</source>
   <translation>预测概率与实际准确率之间的平均差值。</translation>
  </message>
  <message>
   <source>The mean distance between the two objects while they were together.</source>
   <translation>两个对象共处期间的平均距离。</translation>
  </message>
  <message>
   <source>The mean in each period of {duration}.</source>
   <translation>每 {duration} 时段内的平均值。</translation>
  </message>
  <message>
   <source>The mean negative logarithm of the probability given to the true destination.</source>
   <translation>赋予真实终点的概率的负对数的平均值。</translation>
  </message>
  <message>
   <source>The mean number of objects at berth, over the time span of the data. A berth for one ship with 0.80 is in use 80% of the time.</source>
   <translation>在数据时间范围内的平均在泊对象数。对于单船泊位，0.80 表示 80% 的时间被占用。</translation>
  </message>
  <message>
   <source>The mean number of objects at the most visited places, in each period of {duration}.</source>
   <translation>每个 {duration} 的周期内，到访最多的地点的平均对象数。</translation>
  </message>
  <message>
   <source>The median of those waits, in complete calls, is {duration}.</source>
   <translation>在完整挂靠中，这些等待的中位数为 {duration}。</translation>
  </message>
  <message>
   <source>The median over the calls that include a wait and were observed from arrival to departure.</source>
   <translation>包含等待且从到达至离开均被观测到的挂靠的中位数。</translation>
  </message>
  <message>
   <source>The median over the calls that were observed from arrival to departure.</source>
   <translation>从到达至离开均被观测到的挂靠的中位数。</translation>
  </message>
  <message>
   <source>The median time at berth, in complete calls, is {duration}.</source>
   <translation>在完整挂靠中，在泊时间的中位数为 {duration}。</translation>
  </message>
  <message>
   <source>The median time from an object's departure to its next arrival at the place.</source>
   <translation>对象从离开该地点到再次到达的时间的中位数。</translation>
  </message>
  <message>
   <source>The median time from the first warning to the event.</source>
   <translation>从首次预警到事件发生的时间的中位数。</translation>
  </message>
  <message>
   <source>The method 'auto' finds the places of each object separately, and ranks them by the time spent there, with more weight on recent days. It separates weekends from weekdays where they differ. If no place is likely in a time slot, the first rank goes to the centre of the area in which the object moves, marked 'roaming'. The method 'k-means' (Hu et al. 2017) uses one set of regions for all objects, and ranks them by the number of fixes.

Save the routine as a GeoPackage to use it in 'Predict place by time', or to add tracks to it later as 'Previous result to update'. An update retains the existing places and settings, so start with at least a week of data. If the fixes are stored with the routine, tracks can be added in any batches and in any order, and the result equals that of a single run on all of them.</source>
   <translation>方法“auto”分别查找每个对象的地点，并按在该处度过的时间排序，近期的日期权重更高。若周末与工作日不同，则将二者分开。若某时段没有可能性较高的地点，则对象活动区域的中心排在第一位，并标记为“roaming”。方法“k-means”（Hu 等，2017）对所有对象使用同一组区域，并按轨迹点数排序。

将日常规律保存为 GeoPackage，即可用于“按时间预测位置”，或在以后将其作为“要更新的先前结果”并添加轨迹。更新会保留已有的地点和设置，因此首次请使用至少一周的数据。若轨迹点随日常规律一同保存，则可按任意批次和顺序添加轨迹，结果与对全部轨迹运行一次相同。</translation>
  </message>
  <message>
   <source>The method 'auto' learns from the training data how to combine the object's past trips, the trips of all other objects, the time of day and the route travelled so far. It also gives the probability that the object goes to a new place. For a stationary object, the departure time is predicted too. Each arrival time has an interval that is expected to contain the true time in 80% of cases.

The training data is a point layer, or a table of visits such as port calls. Save the model to avoid training again: a later run can load it, add new data and predict quickly.

'lp-mt' is the movement tendency method of Li et al. (2014), and 'ppm-c' and 'markov' are the baselines in that paper. These three rank only places that the object itself has visited. The field 'list' is 'predicted' if the object has previously gone from its last place directly to the listed place, and otherwise 'recommended'. 'lp-mt' outputs the top places of both lists.</source>
   <translation>“auto”方法从训练数据中学习如何综合对象自身以往的行程、其他所有对象的行程、一天中的时间以及已行经的路线。它还给出对象前往新地点的概率。对于静止的对象，还会预测出发时间。每个到达时间都附有一个区间，预计在 80% 的情况下包含真实时间。

训练数据可以是点图层，也可以是到访表（如靠港记录）。保存模型可避免重新训练：以后运行时可加载模型、添加新数据并快速预测。

“lp-mt”是李雯等（2014）基于运动趋势的方法，“ppm-c”和“markov”是该论文中的基线。这三种方法只对对象自身到访过的地点排序。若对象曾从其上一个地点直接前往所列地点，则字段“list”为“predicted”（预测），否则为“recommended”（推荐）。“lp-mt”会输出两个列表各自排名靠前的地点。</translation>
  </message>
  <message>
   <source>The method 'auto' searches the training data for situations with a similar position and movement. It combines the routes that followed them with a straight-line extrapolation, using weights learned from the training data. Each predicted position has an error radius that is expected to contain the true position in 80% of cases. The field 'basis' shows whether a prediction is based on past trips or only on the object's current motion.

'ps-tree' is the prefix-shared tree method of Lai et al. (2013). It needs the whole trip so far to match the start of a past trip, and otherwise extrapolates a straight line. 'straight' always extrapolates the velocity of the last minute.

Save the model to avoid training again: a later run can load it, add new fixes and predict quickly. To measure the accuracy of each method on your data, run 'Evaluate route prediction'.</source>
   <translation>“auto”方法在训练数据中查找位置和运动状态相似的情形，将这些情形之后的路径与直线外推相结合，权重从训练数据中学得。每个预测位置都附有一个误差半径，预计在 80% 的情况下包含真实位置。字段“basis”标明预测是依据以往的行程，还是仅依据对象当前的运动。

“ps-tree”是赖群等（2013）的前缀共享树方法。它要求迄今为止的整个行程与某次以往行程的开头相匹配，否则按直线外推。“straight”总是按最近一分钟的速度外推。

保存模型可避免重新训练：以后运行时可加载模型、添加新轨迹点并快速预测。要衡量各方法在您的数据上的准确程度，请运行“评估路径预测”。</translation>
  </message>
  <message>
   <source>The method 'exact' adds up, for each pair and day, the time in which the two objects were within the maximum distance, as in 'Find encounters', except that time in a gap never counts. The method 'five instants' is the first step of Xie et al. (2018). It compares two objects' visits that overlap in time, and counts the whole overlap if their mean distance at five evenly spaced times is below the maximum distance. The paper uses a minimum overlap of 12 minutes and a maximum distance of 200 km. It then keeps the pairs with more than one day and more than 12 minutes together, which you can filter for in 'Rank pairs'.

The visits are computed from a zone layer or read from a visit table. If neither is selected, each part of a track between two gaps is one visit.

To add new days to an existing table, select it as the previous result to update. If its fixes were stored, you can add fixes in any batches and in any order, with the same result as from a single run. Otherwise, add whole days. To find brief encounters, use 'Find encounters'.</source>
   <translation>方法“exact”按对象对和日期，累加两个对象处于最大距离以内的时间，其度量方式与“查找相遇”相同，但数据缺口内的时间一律不计。方法“five instants”是 Xie 等（2018）算法的第一步：比较两个对象在时间上重叠的到访，若两者在五个等间隔时刻的平均距离小于最大距离，则计入整个重叠时段。论文采用的最小重叠时长为 12 分钟，最大距离为 200 km，随后保留共现超过一天且超过 12 分钟的对象对；可在“目标对排序”中进行此筛选。

到访根据区域图层计算，或从到访表读取。若两者均未选择，则轨迹在两个数据缺口之间的每一部分为一次到访。

要向已有表格添加新的日期，请将其选为待更新的先前结果。若已存储其轨迹点，则可按任意批次和顺序添加轨迹点，结果与一次性运行相同；否则请按整天添加。要查找短暂的相遇，请使用“查找相遇”。</translation>
  </message>
  <message>
   <source>The method 'ps-tree' predicts a route only if at least this fraction of the trips in the training data followed it, from 0 to 1. The minimum number of trips applies too.</source>
   <translation>只有当训练数据中经过某条路径的行程至少达到此比例（最小支持度，取 0 到 1）时，“ps-tree”方法才会预测该路径。最小行程数同时适用。</translation>
  </message>
  <message>
   <source>The method 'ps-tree' predicts a route only if at least this many trips in the training data followed it.</source>
   <translation>只有当训练数据中至少有这么多次行程经过某条路径时，“ps-tree”方法才会预测该路径。</translation>
  </message>
  <message>
   <source>The method 'regular' interpolates positions at multiples of the resampling interval, so that all objects have fixes at the same times. 'smooth' applies a Kalman smoother, by default with the position noise estimated from each object's fixes. 'simplify' removes fixes while keeping the interpolated position within the tolerance of the original at all times, so stays and changes of speed are preserved.

A long gap is filled only if the position in it is certain, such as while a parked tracker sleeps. Speed and heading describe the movement from the previous point, and are NULL at the first point after a gap that is not filled.</source>
   <translation>方法 'regular' 在重采样间隔的整数倍时刻插值位置，使所有对象的轨迹点时刻相同。'smooth' 使用卡尔曼平滑器，默认根据各对象的轨迹点估计位置噪声。'simplify' 删除轨迹点，同时保证任意时刻的插值位置与原位置之差不超过容差，因此停留和速度变化得以保留。

较长的数据缺口只有在其间位置确定时才会填补，例如停车时定位器休眠。速度和航向描述相对上一点的运动，在未填补的数据缺口之后的第一个点为 NULL。</translation>
  </message>
  <message>
   <source>The method predicted no wrong place.</source>
   <translation>该方法没有预测出错误的地点。</translation>
  </message>
  <message>
   <source>The minimum distance between the two objects on their most probable paths to an encounter.</source>
   <translation>两个对象沿最可能导致相遇的路径行进时，二者之间的最小距离。</translation>
  </message>
  <message>
   <source>The minimum support: a pattern is listed only if at least this fraction of the sequences, from 0 to 1, contains it.</source>
   <translation>最小支持度：仅列出包含它的序列比例（0 到 1）不低于此值的模式。</translation>
  </message>
  <message>
   <source>The minimum support: a sequence of places is listed only if it occurs on at least this fraction of the object's days with visits, from 0 to 1.</source>
   <translation>最小支持度：地点序列出现的天数占该对象有到访天数的比例至少达到此值（0 到 1）才会列出。</translation>
  </message>
  <message>
   <source>The minimum time, in minutes, that an object must remain within the stay radius to count as a stay. If not set, it is derived for each object: three times its sampling interval, and at least 5 minutes.</source>
   <translation>对象须在停留半径内持续多久才算一次停留，单位为分钟。若未设置，则为每个对象分别推算：其采样间隔的三倍，且至少 5 分钟。</translation>
  </message>
  <message>
   <source>The model exceeded its fix limit and dropped its fixes before {time}. Overwriting {path} would delete the stored copy of them. Save the model to another file, use that file from now on, and keep this one as an archive.</source>
   <translation>模型超出定位点上限，已丢弃 {time} 之前的定位点。覆盖 {path} 会删除这些定位点已保存的副本。请将模型保存到另一个文件并从此使用该文件，同时保留此文件作为存档。</translation>
  </message>
  <message>
   <source>The model has no `labels` to compare its states with.</source>
   <translation>模型没有可与其状态比较的 `labels`。</translation>
  </message>
  <message>
   <source>The model is no better than always choosing the most frequent label. Label more objects, or merge the states whose movement is alike.</source>
   <translation>模型并不优于始终选择最常见的标签。请标注更多对象，或合并运动方式相似的状态。</translation>
  </message>
  <message>
   <source>The model to save has learned the scored tracks. It has {count:,} {count:fix|fixes}.</source>
   <translation>要保存的模型已学习已评分的轨迹，现有 {count:,} 个轨迹点。</translation>
  </message>
  <message>
   <source>The model {path} cannot be used for forecasts in the explorer. Select a model that 'Predict route' or 'Predict next place' has trained on tracks.</source>
   <translation>模型 {path} 不能用于轨迹浏览器中的预测。请选择由“预测路径”或“预测下一位置”基于轨迹训练的模型。</translation>
  </message>
  <message>
   <source>The models are trained on the fixes of all objects up to this time. Forecasts are shown only after the last of those fixes.</source>
   <translation>模型使用所有对象截至此时刻的轨迹点进行训练。仅在其中最后一个轨迹点之后才显示预测。</translation>
  </message>
  <message>
   <source>The most anomalous object is {object}: {reason}.</source>
   <translation>最异常的对象是 {object}：{reason}。</translation>
  </message>
  <message>
   <source>The most frequent places in the object's weekly pattern, each with its name or its latitude and longitude.</source>
   <translation>该对象每周规律中最常出现的地点，各附名称或经纬度。</translation>
  </message>
  <message>
   <source>The most frequent places in the object's weekly pattern, each with its name or its x and y.</source>
   <translation>该对象每周规律中最常出现的地点，各附名称或 x 和 y。</translation>
  </message>
  <message>
   <source>The name of the column with {content}. If not set, it is detected. Enter - to use no column.</source>
   <translation>包含{content}的列的名称。未设置时自动识别。输入 - 表示不使用任何列。</translation>
  </message>
  <message>
   <source>The name of the encoding, such as cp1252, gbk or utf-16. If not set, it is UTF-8.</source>
   <translation>编码的名称，例如 cp1252、gbk 或 utf-16。未设置时为 UTF-8。</translation>
  </message>
  <message>
   <source>The new fixes, from {start:%Y-%m-%d %H:%M} UTC, are earlier than fixes that `previous` already covers, so they cannot be added. Add the data in order of time: restore an earlier copy of the result, or compute it again.</source>
   <translation>新的轨迹点（自 {start:%Y-%m-%d %H:%M} UTC 起）早于 `previous` 已涵盖的轨迹点，因此无法添加。请按时间顺序添加数据：恢复结果的较早副本，或重新计算。</translation>
  </message>
  <message>
   <source>The new rows ({crs}, {geometry}) do not match those of PREVIOUS ({stored_crs}, {stored_geometry}). Use the same CRS and the same heights as in the earlier runs.</source>
   <translation>新的行（{crs}，{geometry}）与 PREVIOUS 的行（{stored_crs}，{stored_geometry}）不一致。请使用与先前运行相同的坐标参照系和高度。</translation>
  </message>
  <message>
   <source>The number of clusters to find, as an alternative to the cluster centre threshold. With the method 'sttca', the trips with the highest gamma become the centres. If not set, the threshold determines the number.</source>
   <translation>要查找的簇的数量，可代替簇中心阈值。使用方法“sttca”时，gamma 最高的行程成为簇中心。若未设置，则由阈值决定簇数。</translation>
  </message>
  <message>
   <source>The number of clusters to find. If not set, it is derived from the data.</source>
   <translation>要查找的簇数。若未设置，则根据数据推算。</translation>
  </message>
  <message>
   <source>The number of distinct values in `labels` is {count:,}, and must be from 2 to {max_count}. The first is '{label}'. Label examples of each state, such as both 'fishing' and 'not fishing', and leave the other rows empty.</source>
   <translation>`labels` 中不同值的个数为 {count:,}，但必须为 2 到 {max_count}。第一个值是“{label}”。请为每个状态标注示例，例如同时标注“捕鱼”和“未捕鱼”，并将其他行留空。</translation>
  </message>
  <message>
   <source>The number of flows to list for each period, starting with the flow that has the most trips. If not set, all flows are listed.</source>
   <translation>每个时间段列出的流向数量，从行程数最多的流向开始。若未设置，则列出所有流向。</translation>
  </message>
  <message>
   <source>The number of held-out fixes, by their label and their predicted state.</source>
   <translation>按标签和预测状态统计的留出轨迹点数。</translation>
  </message>
  <message>
   <source>The number of intervals between consecutive fixes that are unusually long for the object.</source>
   <translation>相邻轨迹点的间隔中，对该对象而言异常长的间隔数。</translation>
  </message>
  <message>
   <source>The number of most similar trips to list for each trip.</source>
   <translation>为每个行程列出的最相似行程的数量。</translation>
  </message>
  <message>
   <source>The number of regions into which the method 'k-means' clusters the fixes of all objects. With more regions, each region is smaller and locates an object more precisely.</source>
   <translation>“k-means”方法将所有对象的轨迹点聚类成的区域个数。区域越多，每个区域越小，对对象的定位越精确。</translation>
  </message>
  <message>
   <source>The number of states to find, from 2 to 6. It is not used with a label field.</source>
   <translation>要识别的状态数，范围为 2 到 6。使用标签字段时不使用此参数。</translation>
  </message>
  <message>
   <source>The number of stays that start on that day.</source>
   <translation>当天开始的停留次数。</translation>
  </message>
  <message>
   <source>The number of test cases whose true destination is a place that the object had already reached from the trip's origin. The top-1 accuracy is how often, in these cases, it ranks first among those places.</source>
   <translation>真实终点是对象已从本次行程起点到达过的地点的测试样本数。Top-1 准确率是这些样本中真实终点在此类地点里排名第一的比例。</translation>
  </message>
  <message>
   <source>The number of tracks to generate. If not set, it is 1,500 for the scenario 'behaviours', 1,000 for 'walks', 40 for 'fleet' and 20 for 'stays'.</source>
   <translation>要生成的轨迹数。若未设置，场景“behaviours”为 1,500，“walks”为 1,000，“fleet”为 40，“stays”为 20。</translation>
  </message>
  <message>
   <source>The number of trips between the busiest places, over the whole time span.</source>
   <translation>整个时间范围内最繁忙的地点之间的行程数。</translation>
  </message>
  <message>
   <source>The number of trips that start in each period of {duration}.</source>
   <translation>每个 {duration} 的周期内开始的行程数。</translation>
  </message>
  <message>
   <source>The object has fixes in that time slot, but no main place: it spent most of the slot travelling, or at locations where it does not stop regularly.</source>
   <translation>对象在该时段有轨迹点，但没有主要地点：该时段的大部分时间它在移动，或位于不经常停留的位置。</translation>
  </message>
  <message>
   <source>The object has no fixes in that time slot. After an update without stored fixes, the weekly patterns show only the added data.</source>
   <translation>该对象在该时间段没有轨迹点。若更新时没有已存储的轨迹点，每周规律只显示新增的数据。</translation>
  </message>
  <message>
   <source>The object that is ahead while the two travel together, if there is one.</source>
   <translation>两者同行时位于前方的对象（如果有）。</translation>
  </message>
  <message>
   <source>The object's total time at the place, at any time of day.</source>
   <translation>对象在该地点的总时间，不限时段。</translation>
  </message>
  <message>
   <source>The objects were tracked for about {time}.</source>
   <translation>对象的跟踪时长约为 {time}。</translation>
  </message>
  <message>
   <source>The order in a column that holds both coordinates. 'auto' takes it from the values or the column's name, and otherwise reads the latitude first.</source>
   <translation>同时包含两个坐标的列中的顺序。“auto”根据取值或列名判断，无法判断时按纬度在前读取。</translation>
  </message>
  <message>
   <source>The other tools skip these rows too. To map them, run 'Clean points'.</source>
   <translation>其他工具也会跳过这些行。要在地图上查看它们，请运行“清洗点”。</translation>
  </message>
  <message>
   <source>The output 'Clustered tracks' of the tool 'Cluster tracks'. The input trips are compared with its trips.</source>
   <translation>工具“轨迹聚类”的输出“已聚类轨迹”。输入行程将与其中的行程比较。</translation>
  </message>
  <message>
   <source>The output 'Test cases' has all predictions.</source>
   <translation>输出“测试样本”包含所有预测。</translation>
  </message>
  <message>
   <source>The output layer lists all objects. The last four columns are the settings that the other tools derive for each object, unless you set them yourself.</source>
   <translation>输出图层列出了所有对象。最后四列是其他工具为各对象推导的设置（除非您自行设置）。</translation>
  </message>
  <message>
   <source>The output layer lists all pairs.</source>
   <translation>输出图层列出了所有对象对。</translation>
  </message>
  <message>
   <source>The output lines would have at least {count:,} vertices, and the limit is {limit:,}. Decrease `k`, or set `query` to search for fewer tracks.</source>
   <translation>输出的线将至少有 {count:,} 个顶点，上限为 {limit:,}。请减小 `k`，或设置 `query` 以减少查询的轨迹。</translation>
  </message>
  <message>
   <source>The output would replace the layer '{layer}', which is being edited. Save or discard the edits and switch off editing, or choose another output.</source>
   <translation>输出将替换正在编辑的图层“{layer}”。请保存或放弃编辑并退出编辑模式，或选择其他输出位置。</translation>
  </message>
  <message>
   <source>The output {path} could not be written in full. Check that the disk has free space, or choose another destination.</source>
   <translation>输出 {path} 未能完整写入。请检查磁盘是否有可用空间，或选择其他保存位置。</translation>
  </message>
  <message>
   <source>The output {path} could not be written: {reason}</source>
   <translation>无法写入输出 {path}：{reason}</translation>
  </message>
  <message>
   <source>The output {path} has an unsupported option after '|'. Enter a file path, optionally with a table name, as in ships.gpkg|layername=stays.</source>
   <translation>输出 {path} 在“|”之后含有不支持的选项。请输入文件路径，可附带表名，如 ships.gpkg|layername=stays。</translation>
  </message>
  <message>
   <source>The position jumped by up to {distance}, farther than the object could have moved. Fixes affected: {n_similar:,}.</source>
   <translation>位置跳变最远达 {distance}，超出对象可能移动的距离。受影响的轨迹点：{n_similar:,} 个。</translation>
  </message>
  <message>
   <source>The predicted arrival intervals are unreliable for this data. They should contain {target:.0%} of the arrivals, and contained {coverage}. Among the shortest, middle and longest third of the intervals, the lowest value was {lowest}.</source>
   <translation>预测的到达时间区间对此数据不可靠。区间应包含 {target:.0%} 的到达时间，实际包含 {coverage}。在最短、居中和最长的各三分之一区间中，最低值为 {lowest}。</translation>
  </message>
  <message>
   <source>The predicted error radius is unreliable for this data. It should contain {target:.0%} of the true positions, and contained {coverage}. Among the smallest, middle and largest third of the radii, the lowest value was {lowest}.</source>
   <translation>预测的误差半径对此数据不可靠。它应包含 {target:.0%} 的真实位置，实际包含 {coverage}。在最小、居中和最大的各三分之一半径中，最低值为 {lowest}。</translation>
  </message>
  <message>
   <source>The predicted probabilities are unreliable for this data. The first-ranked place had a mean probability of {probability}, but was correct in {accuracy} of the test cases.</source>
   <translation>预测概率对此数据不可靠。排名第一的地点的平均概率为 {probability}，但它在 {accuracy} 的测试样本中正确。</translation>
  </message>
  <message>
   <source>The prediction time is {time}.</source>
   <translation>预测时刻为 {time}。</translation>
  </message>
  <message>
   <source>The previous result spans these days but had no rows for them: {days}. Their rows were computed from the current input only, because the fixes of earlier runs are not stored.</source>
   <translation>先前结果的时间范围涵盖以下日期，但没有这些日期的行：{days}。由于未存储先前运行的轨迹点，这些行仅根据本次输入计算。</translation>
  </message>
  <message>
   <source>The probability of at least this much time together by chance. Being stationary at a shared site does not make a pair significant.</source>
   <translation>随机情况下共处时长至少达到此值的概率。在共用地点静止不会使对象对变得显著。</translation>
  </message>
  <message>
   <source>The probability that the object is still in this state in the next step.</source>
   <translation>对象在下一步仍处于该状态的概率。</translation>
  </message>
  <message>
   <source>The purity is {purity}: that fraction of the clustered trips has the most frequent known class of its cluster.</source>
   <translation>纯度为 {purity}，即已聚类的行程中，已知类别与所在簇最常见类别相同的比例。</translation>
  </message>
  <message>
   <source>The raster {file} can only be written as a GeoTIFF. Give it the extension .tif.</source>
   <translation>栅格 {file} 只能写为 GeoTIFF。请使用扩展名 .tif。</translation>
  </message>
  <message>
   <source>The recent tracks of the objects to make predictions for. The layer must have the same field names as the training data. If not set, predictions are made for the objects in the training data.</source>
   <translation>待预测对象的近期轨迹。该图层的字段名须与训练数据相同。若未设置，则对训练数据中的对象进行预测。</translation>
  </message>
  <message>
   <source>The record of {count:,} {count:object|objects} ends with a stationary period that is far longer than any earlier rest, as after a death or the loss of a tag. It was left out: {names}.</source>
   <translation>有 {count:,} 个对象的记录以一段静止时段结束，且该时段远长于此前任何一次休息，如死亡或追踪器脱落之后。该时段已被排除：{names}。</translation>
  </message>
  <message>
   <source>The remaining fixes with the input's fields, plus speed_kmh, heading, and the distance (step_m) and time (step_s) from the previous fix. The field time_utc is added unless the input's time is a single date-time field.</source>
   <translation>保留下来的轨迹点，包含输入的字段，以及 speed_kmh、heading 和距上一轨迹点的距离 (step_m) 与时间 (step_s)。除非输入的时间为单个日期时间字段，否则还会添加字段 time_utc。</translation>
  </message>
  <message>
   <source>The removed rows with the input's fields, plus the field 'reason', which says why each was removed.</source>
   <translation>被剔除的行，包含输入的字段，以及说明剔除原因的字段“reason”。</translation>
  </message>
  <message>
   <source>The report will have no charts, because the Python package plotly is not installed.</source>
   <translation>未安装 Python 包 plotly，因此报告中将没有图表。</translation>
  </message>
  <message>
   <source>The resolution of the H3 hexagon grid, from 0 (largest cells) to 15. Adjacent cell centres are about 6.5 km apart at resolution 6, 900 m at 8, 350 m at 9 and 130 m at 10. If not set, it is chosen so that a typical trip crosses about 25 cells.</source>
   <translation>H3 六边形网格的分辨率，从 0（单元最大）到 15。相邻单元中心的间距在分辨率 6 时约为 6.5 千米，8 时为 900 米，9 时为 350 米，10 时为 130 米。若未设置，则按典型行程穿过约 25 个单元来选取。</translation>
  </message>
  <message>
   <source>The result has no fixes from {start} to {end}. If a file for that period was missed, restore the previous result from a backup and add the files in order.</source>
   <translation>结果中没有 {start} 至 {end} 的轨迹点。若遗漏了该时段的文件，请从备份恢复先前的结果，并按顺序添加文件。</translation>
  </message>
  <message>
   <source>The results in {path} could not be written: {reason}. Check that `results` is a writable directory and that no program has its files open, then call again.</source>
   <translation>无法写入 {path} 中的结果：{reason}。请确认 `results` 是可写的文件夹，且没有程序打开其中的文件，然后再次调用。</translation>
  </message>
  <message>
   <source>The results would replace {path}, which TrackMiner did not write, or which has changed since. Move it out of {directory}, or choose another directory as `results`.</source>
   <translation>结果会覆盖 {path}，但它不是 TrackMiner 写入的，或在写入后已被修改。请将其移出 {directory}，或为 `results` 另选一个文件夹。</translation>
  </message>
  <message>
   <source>The routes in the gaps are unknown, so total distances are lower bounds.</source>
   <translation>数据缺口中的路线未知，因此总距离只是下限。</translation>
  </message>
  <message>
   <source>The routine covers {count:,} {count:object|objects}.</source>
   <translation>日常规律涵盖 {count:,} 个对象。</translation>
  </message>
  <message>
   <source>The routine layer, which is the first output of the tool 'Daily routine'.</source>
   <translation>日常规律图层，即“日常作息”工具的第一个输出。</translation>
  </message>
  <message>
   <source>The row count of the layer '{layer}' is {count:,}, but '{tool}' wrote {expected_count:,}. The layer is truncated, filtered or edited. Use the whole layer, without a filter or selection.</source>
   <translation>图层“{layer}”有 {count:,} 行，但“{tool}”写出了 {expected_count:,} 行。该图层已被截断、筛选或编辑。请使用完整图层，不要设置筛选或选择。</translation>
  </message>
  <message>
   <source>The sampling interval is about {time}, and {fraction:.0%} of the time is in gaps in which the objects may have moved.</source>
   <translation>采样间隔约为 {time}，{fraction:.0%} 的时间处于对象可能已移动的数据缺口中。</translation>
  </message>
  <message>
   <source>The scenario 'behaviours' has ten classes of tracks, which differ in speed or direction along five paths (Jiang et al. 2021). The field 'label' is the class, or -1 for an anomalous track that follows none of the paths.

'walks' has random walks that start at the edge of a square (Lai et al. 2013). The label is the side on which the walk starts.

'fleet' has vessels that follow daily routes between zones for a week, some in pairs or convoys. Vessels that travel together have the same label, and the others have -1.

'stays' has three days of phones, vans, ships and animals, with GPS drift, gaps and outliers. Each fix records the true stay that it belongs to, if any.</source>
   <translation>场景“behaviours”包含十类轨迹，它们沿五条路径运动，速度或方向各不相同（Jiang 等，2021）。字段“label”为类别；不沿任何一条路径运动的异常轨迹为 -1。

“walks”包含从正方形边缘出发的随机游走（Lai 等，2013）。标签为游走出发的那条边。

“fleet”包含一周内每天沿固定路线往返于各区域之间的船舶，其中一些成对或编队航行。同行的船舶标签相同，其余为 -1。

“stays”包含手机、货车、船舶和动物三天的轨迹，带有 GPS 漂移、数据缺口和异常点。每个轨迹点都记录其所属的真实停留（如有）。</translation>
  </message>
  <message>
   <source>The seed of the random number generator. The same seed, scenario and number of tracks always produce the same tracks.</source>
   <translation>随机数生成器的种子。种子、场景和轨迹数相同时，生成的轨迹总是相同。</translation>
  </message>
  <message>
   <source>The settings stored in {name} are used.</source>
   <translation>将使用{name}中保存的设置。</translation>
  </message>
  <message>
   <source>The silhouette coefficient is estimated from a sample of the trips.</source>
   <translation>轮廓系数是根据部分行程的样本估计的。</translation>
  </message>
  <message>
   <source>The silhouette coefficient is {value:.2f}, on a scale from -1 to 1 where higher means better separated clusters.</source>
   <translation>轮廓系数为 {value:.2f}，其取值范围为 -1 到 1，越高表示各簇分离得越好。</translation>
  </message>
  <message>
   <source>The speed limits range from {low} to {high}.</source>
   <translation>限速范围为 {low} 至 {high}。</translation>
  </message>
  <message>
   <source>The standard deviation of the kernel, in metres. A higher value gives a smoother, larger range. If not set, it is each object's reference bandwidth, which is derived from the spread of its fixes.</source>
   <translation>核函数的标准差，单位为米。值越大，活动范围越平滑、越大。若未设置，则取每个对象的参考带宽，由其轨迹点的离散程度推导。</translation>
  </message>
  <message>
   <source>The standard deviation of the position error along one axis, in metres. A larger value smooths more. If not set, it is estimated for each object.</source>
   <translation>位置误差在单个坐标轴上的标准差（米）。值越大，平滑程度越高。若未设置，则按对象分别估计。</translation>
  </message>
  <message>
   <source>The standard deviation of the position error of every fix along one axis, in metres. If not set, it is taken from the position error field, or else estimated for each object.</source>
   <translation>每个轨迹点沿一个坐标轴的位置误差的标准差，单位为米。若未设置，则取自位置误差字段，否则按每个对象估计。</translation>
  </message>
  <message>
   <source>The start of the first trip that starts on that day.</source>
   <translation>当天开始的第一个行程的开始时间。</translation>
  </message>
  <message>
   <source>The start of the period to analyse, in local time. If not set, the period starts with the earliest data.</source>
   <translation>待分析时段的开始时间（本地时间）。若未设置，则从最早的数据开始。</translation>
  </message>
  <message>
   <source>The states were learned from {count:,} labelled {count:fix|fixes}.</source>
   <translation>状态是从 {count:,} 个有标签的轨迹点学习得到的。</translation>
  </message>
  <message>
   <source>The stored fixes in {path} do not match the layer '{layer}': the file or the layer was edited or replaced. Restore both from the same run. To update the layer without its stored fixes, move that file to another directory.</source>
   <translation>{path} 中存储的轨迹点与图层“{layer}”不匹配：该文件或图层已被编辑或替换。请恢复同一次运行生成的文件和图层。若要在不使用已存轨迹点的情况下更新图层，请将该文件移到其他目录。</translation>
  </message>
  <message>
   <source>The stored fixes would exceed the limit of {limit:,}, so this update would delete {count:,} of them, from {first} to {last}. Save OUTPUT to another file, update that one from now on, and keep PREVIOUS and its .fixes.npz file as an archive.</source>
   <translation>保存的轨迹点将超过 {limit:,} 个的上限，因此本次更新会删除其中的 {count:,} 个，时间从 {first} 到 {last}。请将OUTPUT保存到另一个文件，今后更新该文件，并将PREVIOUS及其 .fixes.npz 文件留作存档。</translation>
  </message>
  <message>
   <source>The sum of the probabilities of all objects, including those that are not listed.</source>
   <translation>所有对象的概率之和，包括未列出的对象。</translation>
  </message>
  <message>
   <source>The table has {count:,} {count:row|rows}.</source>
   <translation>该表有 {count:,} 行。</translation>
  </message>
  <message>
   <source>The tasks (values of the task field) to analyse, separated by commas. If not set, all tasks are included.</source>
   <translation>待分析的任务（任务字段的取值），以逗号分隔。若未设置，则包含所有任务。</translation>
  </message>
  <message>
   <source>The time between consecutive fixes of an object.</source>
   <translation>同一对象相邻轨迹点之间的时间。</translation>
  </message>
  <message>
   <source>The time between output points, in minutes. If not set, the method 'regular' uses the input's typical sampling interval, and 'smooth' keeps the original times. 'simplify' ignores it.</source>
   <translation>输出点之间的时间间隔（分钟）。若未设置，方法“regular”使用输入的典型采样间隔，“smooth”保留原始时刻。“simplify”忽略此项。</translation>
  </message>
  <message>
   <source>The time column mixes dates that have the day first ('{day_first}') with dates that have the month first ('{month_first}'). Convert the column to one format, or set `time_format` to one of the two; rows that do not match it are skipped.</source>
   <translation>时间列中既有日在前的日期（'{day_first}'），也有月在前的日期（'{month_first}'）。请将该列转换为同一种格式，或将 `time_format` 设为其中一种；不符合该格式的行将被跳过。</translation>
  </message>
  <message>
   <source>The time field holds dates without a time of day, but objects have several fixes per day. If the time of day is in another field, set `clock` to that field. If the data comes from a workbook, QGIS may have dropped the times: run 'Import tracks' on that file.</source>
   <translation>时间字段只有日期而没有时刻，但对象每天有多个轨迹点。如果时刻在另一个字段中，请将 `clock` 设为该字段。如果数据来自工作簿，QGIS 可能丢弃了时刻：请对该文件运行“导入轨迹”。</translation>
  </message>
  <message>
   <source>The time field holds dates without a time of day, but objects have several fixes per day. Select the field '{field}' as CLOCK_FIELD.</source>
   <translation>时间字段只有日期而没有时刻，但对象每天有多个轨迹点。请选择字段“{field}”作为 CLOCK_FIELD。</translation>
  </message>
  <message>
   <source>The time from which predictions start. Later fixes are ignored. A time without an offset is read in the time zone of the input. If not set, it is the time of each current track's last fix or, without current tracks, of the latest fix in the training data.</source>
   <translation>预测的起始时刻，此后的轨迹点将被忽略。不带偏移的时间按输入数据的时区读取。若未设置，则取每条当前轨迹最后一个轨迹点的时间；没有当前轨迹时，取训练数据中最晚轨迹点的时间。</translation>
  </message>
  <message>
   <source>The time from which predictions start. Later fixes are ignored. A time without an offset is read in the time zone of the input. If not set, it is the time of the latest fix.</source>
   <translation>预测开始的时刻。之后的轨迹点将被忽略。不带时差的时间按输入的时区解读。若未设置，则为最新轨迹点的时间。</translation>
  </message>
  <message>
   <source>The time in gaps for which it is unknown whether the object moved or was stationary.</source>
   <translation>数据缺口中无法确定对象是移动还是静止的时间。</translation>
  </message>
  <message>
   <source>The time that the other object takes to reach the leader's position.</source>
   <translation>另一对象到达领先者所在位置所需的时间。</translation>
  </message>
  <message>
   <source>The time to the closest point of approach. It is 0 if the objects are moving apart.</source>
   <translation>到达最近会遇点的时间。若两个对象正在远离，则为 0。</translation>
  </message>
  <message>
   <source>The time together, divided by the time in which both were observed.</source>
   <translation>共处时长除以两个对象同时被观测的时长。</translation>
  </message>
  <message>
   <source>The time zone in which the report shows times, such as America/New_York. If not set, the time zone of the input is used.</source>
   <translation>报告中显示时间所用的时区，例如 Asia/Shanghai。如未设置，则使用输入的时区。</translation>
  </message>
  <message>
   <source>The time zone in which times are displayed, such as America/New_York or +08:00. If not set, the time zone of the input is used.</source>
   <translation>显示时间所用的时区，例如 America/New_York 或 +08:00。未设置时，使用输入数据的时区。</translation>
  </message>
  <message>
   <source>The time zone in which times without a UTC offset are read: a name such as Europe/Athens, or an offset such as +08:00. If not set, they are read as UTC, unless the name of their column says that they are local times.</source>
   <translation>读取不带 UTC 偏移的时间时所用的时区：Europe/Athens 之类的名称，或 +08:00 之类的偏移。若未设置，则按 UTC 读取，除非列名表明它们是当地时间。</translation>
  </message>
  <message>
   <source>The time zone in which times without a UTC offset are read: a name such as Europe/Athens, or an offset such as +08:00. The computer's time zone is never used.</source>
   <translation>读取不带 UTC 偏移的时间时所用的时区：Europe/Athens 之类的名称，或 +08:00 之类的偏移。绝不使用计算机的时区。</translation>
  </message>
  <message>
   <source>The time zone that defines calendar days and times of day in the analysis, such as America/New_York. If not set, the time zone of the input is used.</source>
   <translation>分析中用于确定日期和当日时刻的时区，例如 America/New_York。若未设置，则使用输入数据的时区。</translation>
  </message>
  <message>
   <source>The time zone that defines days, nights and working hours, such as America/New_York. If not set, the time zone of the input is used. If that is UTC, nights and working hours are in the solar time at each place's longitude.</source>
   <translation>用于确定日期、夜间和工作时间的时区，如 America/New_York。若未设置，则使用输入的时区。若该时区为 UTC，则夜间和工作时间按各地点所在经度的太阳时确定。</translation>
  </message>
  <message>
   <source>The time zone where the objects are, such as America/New_York or +08:00. The time slots are in this zone. It has no default, and is required to learn a new routine.</source>
   <translation>对象所在地的时区，例如 America/New_York 或 +08:00。时间段按此时区划分。此参数没有默认值，学习新的日常规律时必须设置。</translation>
  </message>
  <message>
   <source>The times of '{layer}', such as '{value}', end in an ambiguous time zone abbreviation. Set TIME_ZONE to the full name of the time zone, such as America/New_York.</source>
   <translation>图层“{layer}”中的时间（如“{value}”）以有歧义的时区缩写结尾。请将 TIME_ZONE 设为时区的完整名称，如 America/New_York。</translation>
  </message>
  <message>
   <source>The times of '{layer}', such as '{value}', have no date. Set TIME_FIELD to the field that holds the date, and CLOCK_FIELD to the field that holds the time of day.</source>
   <translation>图层“{layer}”中的时间（如“{value}”）没有日期。请将 TIME_FIELD 设为存放日期的字段，将 CLOCK_FIELD 设为存放一天内时刻的字段。</translation>
  </message>
  <message>
   <source>The timescale of position autocorrelation: about the time that the object takes to cross its range.</source>
   <translation>位置自相关的时间尺度，约等于对象穿越其活动范围所需的时间。</translation>
  </message>
  <message>
   <source>The tool compares the possible routes of all objects, which it learns from the training data as 'Predict route' does. It therefore foresees encounters behind a bend, which straight lines miss. Stationary objects are included. Pairs that are already within the distance are not listed.

The probabilities are calibrated on past encounters in the training data. If the learned routes predicted those no better than straight lines, the tool relies on the straight lines.

For comparison, 'cpa_m' and 'tcpa_s' are the distance and the time to the closest point of approach if both objects keep their speed and course. To measure the accuracy of both on your data, run 'Evaluate route prediction'.</source>
   <translation>本工具比较所有对象的可能路径，这些路径与“预测路径”一样从训练数据中学习。因此它能预见弯道之后的相遇，而直线外推做不到。静止对象也包括在内。已在该距离以内的对象对不予列出。

概率根据训练数据中过去的相遇进行校准。如果学到的路径对这些相遇的预测并不优于直线，本工具将采用直线。

作为对比，'cpa_m' 和 'tcpa_s' 是两个对象均保持速度和航向时，最近会遇点的距离和时间。若要在您的数据上测量两者的准确度，请运行“评估路径预测”。</translation>
  </message>
  <message>
   <source>The tool intersects the zones with the possible routes of each object, which it learns from the training data as 'Predict route' does. An object is not listed for a zone that it is already in. If the forecast horizon is longer than a typical trip, the tool also uses the model of 'Predict next place'.

If the object does enter the zone, it is expected to do so between 'eta_earliest' and 'eta_latest' in 80% of cases. The probabilities and these intervals are calibrated on past arrivals in the same zones. To measure their accuracy on your data, run 'Evaluate route prediction' with the zones.</source>
   <translation>本工具将区域与每个对象的可能路径求交，这些路径与“预测路径”一样从训练数据中学习。对象已在其中的区域不予列出。如果预测时长超过典型行程的时长，本工具还会使用“预测下一位置”的模型。

如果对象确实进入该区域，预计有 80% 的情形其进入时间在 'eta_earliest' 与 'eta_latest' 之间。概率和这些区间根据相同区域中过去的到达进行校准。若要在您的数据上测量其准确度，请带上这些区域运行“评估路径预测”。</translation>
  </message>
  <message>
   <source>The total distance travelled by all objects.</source>
   <translation>所有对象的总移动距离。</translation>
  </message>
  <message>
   <source>The track layer has no object with the id of the selected row. Select the layer and the object id field from which that row was computed.</source>
   <translation>轨迹图层中没有与所选行的 ID 相符的对象。请选择计算该行时所用的图层和对象 ID 字段。</translation>
  </message>
  <message>
   <source>The tracks for which similar input trips are found. The layer must have the same field names as the input. If not set, each input trip is compared with the other input trips.</source>
   <translation>要为其查找相似输入行程的轨迹。该图层的字段名必须与输入相同。若未设置，则将每个输入行程与其他输入行程比较。</translation>
  </message>
  <message>
   <source>The tracks have more than {limit:,} nearest neighbours in total, which is the limit. Decrease `k`, or remove duplicate tracks.</source>
   <translation>这些轨迹的最近邻总数超过上限 {limit:,}。请减小 `k`，或删除重复的轨迹。</translation>
  </message>
  <message>
   <source>The tracks have {count:,} {count:gap|gaps}. In gaps, objects were stationary for {stationary} and travelled for {moving}. What they did for {unknown} is unknown.</source>
   <translation>轨迹中有 {count:,} 个数据缺口。其间对象静止 {stationary}，行进 {moving}，另有 {unknown} 情况未知。</translation>
  </message>
  <message>
   <source>The tracks of the scored objects, as a background for the alerts on the map.</source>
   <translation>已评分对象的轨迹，在地图上作为告警的背景。</translation>
  </message>
  <message>
   <source>The tracks to score against the training data. The layer must have the same field names as the training data. If not set, the tracks of the training data are scored.</source>
   <translation>要以训练数据为参照进行评分的轨迹。该图层的字段名必须与训练数据相同。若未设置，则对训练数据中的轨迹评分。</translation>
  </message>
  <message>
   <source>The training data has no movement to learn from, so no fix has a state.</source>
   <translation>训练数据中没有可供学习的运动，因此所有轨迹点都没有状态。</translation>
  </message>
  <message>
   <source>The training data has too few steps for this number of states, so the states and their probabilities are unreliable. Add data, or reduce N_STATES.</source>
   <translation>对于此状态数，训练数据的步数太少，因此状态及其概率不可靠。请增加数据，或减小 N_STATES。</translation>
  </message>
  <message>
   <source>The training data has {count:,} {count:trip|trips} between places, but the method 'auto' needs at least {minimum:,} to learn its weights. It uses built-in weights instead, so its probabilities are approximate.</source>
   <translation>训练数据中有 {count:,} 次地点之间的行程，而“auto”方法至少需要 {minimum:,} 次才能学习权重。它改用内置权重，因此给出的概率只是近似值。</translation>
  </message>
  <message>
   <source>The trip at the centre of the cluster. It starts at the ring and ends at the dot.</source>
   <translation>作为簇中心的行程，始于圆环，止于圆点。</translation>
  </message>
  <message>
   <source>The type of tracks to generate: ten classes of movement ('behaviours'), random walks ('walks'), vessels on daily routes ('fleet'), or objects with known stays ('stays').</source>
   <translation>要生成的轨迹类型：十类运动行为（“behaviours”）、随机游走（“walks”）、沿每日路线航行的船舶（“fleet”），或停留已知的对象（“stays”）。</translation>
  </message>
  <message>
   <source>The unit of `speed` cannot be detected: a value of 1 corresponds to {speed:.2g} m/s between consecutive fixes, which matches no usual unit. Set `speed_unit`, or choose another field.</source>
   <translation>无法识别 `speed` 的单位：数值 1 对应相邻轨迹点之间的 {speed:.2g} m/s，与任何常用单位都不符。请设置 `speed_unit`，或选择其他字段。</translation>
  </message>
  <message>
   <source>The unit of the limits that do not state one, as '20 mph' does. 'auto' takes it from the field's name, such as 'limit_kn', and is km/h if the name has none.</source>
   <translation>未注明单位（如“20 mph”即已注明）的限速值所用的单位。“auto”会根据字段名（如“limit_kn”）确定单位；若字段名中没有单位，则为 km/h。</translation>
  </message>
  <message>
   <source>The unit of the reported speed field. 'auto' takes it from the field's name, or else compares the values with the distances between consecutive fixes.</source>
   <translation>报告速度字段的单位。'auto' 根据字段名确定，否则把数值与相邻轨迹点之间的距离比较。</translation>
  </message>
  <message>
   <source>The upper row marks the alerts. In the lower row, the object is moving where the bar is dark blue, and stationary where it is light blue. White is a gap in the record.</source>
   <translation>上行标出告警。下行中，深蓝色表示对象在移动，浅蓝色表示静止，白色表示数据缺口。</translation>
  </message>
  <message>
   <source>The values of TRIP_FIELD recur like those of a status or a flag, so separate trips with the same value are merged into one. To end a trip whenever the value changes, run 'Build trips' with this field as SPLIT_FIELD instead.</source>
   <translation>TRIP_FIELD 的值像状态或标志一样反复出现，因此取值相同的不同行程被合并为一个。若要在取值变化时结束行程，请改为运行“构建行程”，并将该字段设为 SPLIT_FIELD。</translation>
  </message>
  <message>
   <source>The vertical line is the median of the trips' lambda thresholds. Set 'Distance from other trips that makes a trip abnormal (lambda)' to use one value for all trips. The sloping line is the gamma threshold, and the centres are above it.</source>
   <translation>竖线是各行程 lambda 阈值的中位数。设置“判定行程异常的距离阈值（lambda）”可对所有行程使用同一个值。斜线是 gamma 阈值，簇中心位于其上方。</translation>
  </message>
  <message>
   <source>The visits of each day, or of each sequence id, form one sequence. Consecutive visits to the same place count as one. The PrefixSpan algorithm finds the patterns (ordered lists of places) that enough sequences contain. Other places may be visited between the places of a pattern (Xie et al. 2018).

'maximal' lists the frequent patterns that are not part of a longer frequent pattern. 'closed' also lists those that are more frequent than every longer pattern that contains them. If an object has too many patterns to list, as a shuttle ferry can, only its patterns without skipped places are listed, and the log has a warning.</source>
   <translation>每天（或每个序列 ID）的到访构成一个序列。连续到访同一地点计为一次。PrefixSpan 算法查找被足够多序列包含的模式（有序的地点列表）。模式的各地点之间可以到访其他地点（Xie 等，2018）。

“maximal”列出不属于任何更长频繁模式的频繁模式。“closed”还会列出比所有包含它的更长模式都更频繁的模式。若某对象的模式多到无法列出（如往返渡轮），则仅列出其不跳过地点的模式，并在日志中给出警告。</translation>
  </message>
  <message>
   <source>The wait of an incomplete call may have been longer. The output layer has all calls.</source>
   <translation>不完整挂靠的实际等待时间可能更长。输出图层包含所有挂靠。</translation>
  </message>
  <message>
   <source>The weight of this feature in the distance measure 'mfhd'. Only the ratios between the weights of position, speed and heading matter.</source>
   <translation>此特征在距离度量“mfhd”中的权重。只有位置、速度和航向三个权重之间的比值起作用。</translation>
  </message>
  <message>
   <source>The weight of this score in a pair's strength. Only the ratios of the three weights matter, and a weight of 0 ignores the score. By default, the weights are equal.</source>
   <translation>此项评分在对象对关联强度中的权重。只有三个权重之间的比例起作用，权重为 0 表示忽略该评分。默认各权重相等。</translation>
  </message>
  <message>
   <source>The weights of position, speed and heading are {values}. They must be three numbers, and at least one must be greater than 0. Check `weights`.</source>
   <translation>位置、速度和航向的权重为 {values}。权重必须是三个数，且至少有一个大于 0。请检查 `weights`。</translation>
  </message>
  <message>
   <source>The width of a place, in metres: the method 'auto' counts positions this close together as one place. If not set, it is derived from the extent of the objects' movements.</source>
   <translation>地点的宽度，单位为米：“auto”方法将相距在此范围内的位置视为同一地点。若未设置，则根据对象的活动范围推算。</translation>
  </message>
  <message>
   <source>The zones of '{name}' are not polygons. Select a polygon layer.</source>
   <translation>图层“{name}”中的区域不是多边形。请选择多边形图层。</translation>
  </message>
  <message>
   <source>The {shown:,} most probable of {count:,}.</source>
   <translation>共 {count:,} 项，显示概率最高的 {shown:,} 项。</translation>
  </message>
  <message>
   <source>The {shown} highest-scoring of {count:,} alerts are shown.</source>
   <translation>共 {count:,} 条告警，显示评分最高的 {shown} 条。</translation>
  </message>
  <message>
   <source>There are no calls.</source>
   <translation>没有挂靠。</translation>
  </message>
  <message>
   <source>There are no fixes after START, so nothing was scored. Set an earlier time.</source>
   <translation>START 之后没有轨迹点，因此未进行任何评分。请设置更早的时刻。</translation>
  </message>
  <message>
   <source>There are no fixes before START, so there is no training data. Set a later time.</source>
   <translation>START 之前没有轨迹点，因此没有训练数据。请设置更晚的时刻。</translation>
  </message>
  <message>
   <source>There are no fixes.</source>
   <translation>没有轨迹点。</translation>
  </message>
  <message>
   <source>There are no new fixes to score. Provide `current` or `tracks`.</source>
   <translation>没有可评分的新轨迹点。请提供 `current` 或 `tracks`。</translation>
  </message>
  <message>
   <source>There are no test cases: no trip in the test data is tracked for as long as the forecast horizon.</source>
   <translation>没有测试样本：测试数据中没有行程的记录时长达到预测时长。</translation>
  </message>
  <message>
   <source>There are no test cases: the fixes cover fewer than two days.</source>
   <translation>没有测试样本：轨迹点覆盖的天数少于两天。</translation>
  </message>
  <message>
   <source>There are no test cases: the test data has no trip from one place to another.</source>
   <translation>没有测试样本：测试数据中没有从一个地点到另一个地点的行程。</translation>
  </message>
  <message>
   <source>There are no trips to cluster.</source>
   <translation>没有可聚类的行程。</translation>
  </message>
  <message>
   <source>There are no trips to count.</source>
   <translation>没有可统计的行程。</translation>
  </message>
  <message>
   <source>There are no visits.</source>
   <translation>没有到访。</translation>
  </message>
  <message>
   <source>There are too few trips to tell normal from abnormal ones reliably: the data has {count:,}, and each cluster needs more than {k:,}. Use more data, or a lower value of K.</source>
   <translation>行程太少，无法可靠地区分正常与异常行程：数据中有 {count:,} 个行程，而每个簇需要多于 {k:,} 个。请使用更多数据，或减小 K。</translation>
  </message>
  <message>
   <source>There are too many frequent patterns to list. Increase `min_share`, set `max_skip` to limit the number of places that a pattern may skip, or set `kind` to maximal patterns.</source>
   <translation>频繁模式过多，无法全部列出。请增大 `min_share`，设置 `max_skip` 以限制模式可跳过的地点数，或将 `kind` 设为极大模式。</translation>
  </message>
  <message>
   <source>There are too many pairs of objects. The limits are {max_overlaps:,} pairs of overlapping visits per day and {max_rows:,} output rows per run. Reduce `max_distance`, disable `include_same_day`, or use fewer objects or a shorter period.</source>
   <translation>对象对过多。上限为每天 {max_overlaps:,} 对时间重叠的到访、每次运行 {max_rows:,} 行输出。请减小 `max_distance`、关闭 `include_same_day`，或减少对象数量、缩短时段。</translation>
  </message>
  <message>
   <source>There are too many similar tracks for an exact nearest-neighbour search, which would compare more than {limit:,.0f} pairs of positions. Decrease `k` or `window_points`, or use fewer tracks.</source>
   <translation>相似轨迹过多，精确的最近邻搜索需要比较超过 {limit:,.0f} 对位置。请减小 `k` 或 `window_points`，或减少轨迹数量。</translation>
  </message>
  <message>
   <source>There is no argument `{argument}`. Choose from: {options}.</source>
   <translation>没有名为 `{argument}` 的参数。可选：{options}。</translation>
  </message>
  <message>
   <source>There is no column '{name}'. Set `{argument}` to one of: {columns}.</source>
   <translation>没有列“{name}”。请将 `{argument}` 设为以下之一：{columns}。</translation>
  </message>
  <message>
   <source>There is no data to evaluate. Choose INPUT or VISITS.</source>
   <translation>没有可评估的数据。请选择INPUT或VISITS。</translation>
  </message>
  <message>
   <source>There is no training data. Choose a layer for INPUT, or a model file for MODEL.</source>
   <translation>没有训练数据。请为INPUT选择图层，或为MODEL选择模型文件。</translation>
  </message>
  <message>
   <source>There is not enough memory to process this input. Run the tool on a subset of the layer, such as fewer objects or a shorter period.</source>
   <translation>内存不足，无法处理此输入。请对图层的子集运行工具，例如减少对象或缩短时段。</translation>
  </message>
  <message>
   <source>These days were not updated, because the input contains only part of their fixes and the earlier fixes are not stored: {days}. To recompute a day, include all of its fixes in the input.</source>
   <translation>以下日期未更新，因为输入仅包含其部分轨迹点，而先前的轨迹点未被存储：{days}。要重新计算某一天，请在输入中包含当天的全部轨迹点。</translation>
  </message>
  <message>
   <source>These libraries are part of the QGIS installation, so install a newer QGIS: the current release from qgis.org, or the package qgis from conda-forge.</source>
   <translation>这些库是 QGIS 安装的一部分，因此请安装更新的 QGIS：qgis.org 上的当前版本，或 conda-forge 中的 qgis 包。</translation>
  </message>
  <message>
   <source>These parameters use the values stored in PREVIOUS, not those in this dialog: {names}.</source>
   <translation>以下参数使用 PREVIOUS 中存储的值，而不是此对话框中的值：{names}。</translation>
  </message>
  <message>
   <source>This is an analysis tool. It is not an aid to navigation or to collision avoidance.</source>
   <translation>本工具用于分析，不是助航或避碰设备。</translation>
  </message>
  <message>
   <source>This is the second step of Xie et al. (2018), with TrackMiner's own formulas for the scores. The field 'strength' is the weighted mean of three scores from 0 to 1: the days together divided by the days in the period; the time together divided by the time in which either object was tracked on those days; and the proximity, which falls from 1 at a mean distance of zero to 0 at the maximum distance.

The field 'tier' is 'weak', 'medium' or 'strong'. The tiers divide the range from the lowest to the highest strength into thirds. They divide the scale from 0 to 1 instead if there are fewer than ten pairs, if the strengths are almost equal, or if the table was made with the method 'five instants'.

A pair passes the filter on objects or tasks if either of its two objects does. The paper keeps the pairs with more than one day and more than 12 minutes together.</source>
   <translation>这是 Xie 等（2018）算法的第二步，各项评分采用 TrackMiner 自己的公式。字段“strength”（关联强度）是三项 0 到 1 评分的加权平均：共现天数除以时段内的天数；共现时长除以这些日期中任一对象有轨迹记录的时长；以及邻近度，它从平均距离为零时的 1 降至最大距离处的 0。

字段“tier”为“weak”、“medium”或“strong”。等级将最低到最高关联强度的范围三等分。若对象对少于十个、各关联强度几乎相等，或该表由方法“five instants”生成，则改为将 0 到 1 三等分。

只要两个对象之一满足对象或任务筛选条件，该对象对即通过筛选。论文保留共现超过一天且超过 12 分钟的对象对。</translation>
  </message>
  <message>
   <source>This model has no training data yet. Call fit first.</source>
   <translation>此模型还没有训练数据。请先调用 fit。</translation>
  </message>
  <message>
   <source>This needs the Python package {package}, which is not installed.</source>
   <translation>此功能需要 Python 包 {package}，但尚未安装。</translation>
  </message>
  <message>
   <source>This needs version 4 or later of the Python package {package}.</source>
   <translation>此功能需要 Python 包 {package} 的 4 或更高版本。</translation>
  </message>
  <message>
   <source>This output has {count:,} rows, but {format} holds at most {max_count:,}. Save it as a GeoPackage or CSV.</source>
   <translation>此输出有 {count:,} 行，而 {format} 最多容纳 {max_count:,} 行。请保存为 GeoPackage 或 CSV。</translation>
  </message>
  <message>
   <source>This table has no geometry. Use to_frame().</source>
   <translation>此表没有几何。请使用 to_frame()。</translation>
  </message>
  <message>
   <source>Thu</source>
   <translation>周四</translation>
  </message>
  <message>
   <source>Tick this for tracks that are not georeferenced, such as video or indoor tracks. The layer's CRS is then ignored, and one coordinate unit is treated as one metre. Tools that use H3 hexagons do not support it.</source>
   <translation>轨迹没有地理参考（如视频或室内轨迹）时勾选。此时忽略图层的坐标参照系，并将一个坐标单位视为一米。使用 H3 六边形的工具不支持此选项。</translation>
  </message>
  <message>
   <source>Tick this for tracks that are not georeferenced, such as video or indoor tracks. The output then has no CRS, and times may be seconds from any origin.</source>
   <translation>对于没有地理参考的轨迹（如视频或室内轨迹），请勾选此项。此时输出没有坐标参考系，时间可以是从任意起点算起的秒数。</translation>
  </message>
  <message>
   <source>Tier</source>
   <translation>等级</translation>
  </message>
  <message>
   <source>Time</source>
   <translation>时间</translation>
  </message>
  <message>
   <source>Time at berth</source>
   <translation>在泊时间</translation>
  </message>
  <message>
   <source>Time behind the leader</source>
   <translation>落后于领先者的时间</translation>
  </message>
  <message>
   <source>Time both were observed</source>
   <translation>双方均被观测的时长</translation>
  </message>
  <message>
   <source>Time budget by hour of the day</source>
   <translation>一天中各小时的时间分配</translation>
  </message>
  <message>
   <source>Time budget by object</source>
   <translation>各对象的时间分配</translation>
  </message>
  <message>
   <source>Time by state: {states}. Gaps without a state are {unknown} of the time.</source>
   <translation>各状态的时间：{states}。无状态的数据缺口占总时间的 {unknown}。</translation>
  </message>
  <message>
   <source>Time field</source>
   <translation>时间字段</translation>
  </message>
  <message>
   <source>Time format</source>
   <translation>时间格式</translation>
  </message>
  <message>
   <source>Time lag</source>
   <translation>时间间隔</translation>
  </message>
  <message>
   <source>Time of closest approach</source>
   <translation>最近会遇时刻</translation>
  </message>
  <message>
   <source>Time of day</source>
   <translation>时刻</translation>
  </message>
  <message>
   <source>Time of day field</source>
   <translation>时刻字段</translation>
  </message>
  <message>
   <source>Time options</source>
   <translation>时间选项</translation>
  </message>
  <message>
   <source>Time slot</source>
   <translation>时间段</translation>
  </message>
  <message>
   <source>Time slots of the day</source>
   <translation>一天的时间段</translation>
  </message>
  <message>
   <source>Time spent moving</source>
   <translation>移动时间占比</translation>
  </message>
  <message>
   <source>Time steps per comparison window</source>
   <translation>每个比较时间窗的时间步数</translation>
  </message>
  <message>
   <source>Time together</source>
   <translation>共处时长</translation>
  </message>
  <message>
   <source>Time together expected by chance</source>
   <translation>随机期望的共处时长</translation>
  </message>
  <message>
   <source>Time values such as {value} are ambiguous. Set `time_format` to '{name}' if they are serial day numbers, or to 'unix' if they are seconds.</source>
   <translation>{value} 这样的时间值有歧义。如果它们是日期序列号，请将 `time_format` 设为 '{name}'；如果是秒数，请设为 'unix'。</translation>
  </message>
  <message>
   <source>Time values such as {value} are not Unix times between 1980 and 2099. Set `time_format` to their unit and origin, for example 'minutes since 2024-03-20 08:00', 'days since 2023-12-31' for the day of the year in 2024, or 'unix' for seconds from any origin.</source>
   <translation>{value} 这样的时间值不是 1980 年至 2099 年之间的 Unix 时间。请用 `time_format` 指定其单位和起点，例如 'minutes since 2024-03-20 08:00'；2024 年的年积日用 'days since 2023-12-31'；从任意起点计的秒数用 'unix'。</translation>
  </message>
  <message>
   <source>Time values such as {value} look like dates written without separators. If they are, set `time_format` to {formats}. If they are seconds or milliseconds since 1970, set it to 'unix' or 'unix_ms'.</source>
   <translation>{value} 这样的时间值像是不带分隔符的日期。如果是，请将 `time_format` 设为 {formats}。如果它们是自 1970 年起的秒数或毫秒数，请设为 'unix' 或 'unix_ms'。</translation>
  </message>
  <message>
   <source>Time windows before and after each fix</source>
   <translation>每个轨迹点前后的时间窗口</translation>
  </message>
  <message>
   <source>Time zone of the input (for times without an offset)</source>
   <translation>输入数据的时区（用于不带偏移的时间）</translation>
  </message>
  <message>
   <source>Time-of-day values such as {value} are ambiguous. Set `time_format` to the format of the date followed by that of the time of day, for example %Y-%m-%d %H%M%S or %Y%m%d %H%M.</source>
   <translation>{value} 这样的时刻值有歧义。请将 `time_format` 设为日期格式后接时刻格式，例如 %Y-%m-%d %H%M%S 或 %Y%m%d %H%M。</translation>
  </message>
  <message>
   <source>Timeline</source>
   <translation>时间轴</translation>
  </message>
  <message>
   <source>Times run from {first} to {last}.</source>
   <translation>时间范围为 {first} 至 {last}。</translation>
  </message>
  <message>
   <source>Times such as '{value}' in the column '{name}' are ambiguous or in an unknown format. Set TIME_FORMAT, for example to %d/%m/%y %H:%M. If they end in the abbreviation of a time zone, set TIME_ZONE.</source>
   <translation>列“{name}”中“{value}”等时间有歧义或格式未知。请设置 TIME_FORMAT，例如 %d/%m/%y %H:%M。如果它们以时区缩写结尾，请设置 TIME_ZONE。</translation>
  </message>
  <message>
   <source>Tolerance (method 'simplify')</source>
   <translation>容差（方法“simplify”）</translation>
  </message>
  <message>
   <source>Tolerance distance at zone boundaries</source>
   <translation>区域边界的容差距离</translation>
  </message>
  <message>
   <source>Too fast</source>
   <translation>速度过快</translation>
  </message>
  <message>
   <source>Too many objects are within {distance_m:g} m of each other at the same time. The limits are {max_pairs:,} simultaneous pairs, {max_comparisons:,} comparisons of track segments and {max_encounters:,} encounters. Reduce `distance`, or use fewer objects or a shorter period.</source>
   <translation>同一时间彼此相距 {distance_m:g} 米以内的对象过多。上限为同时 {max_pairs:,} 对、{max_comparisons:,} 次轨迹段比较和 {max_encounters:,} 次相遇。请减小 `distance`，或减少对象数量、缩短时段。</translation>
  </message>
  <message>
   <source>Too slow</source>
   <translation>速度过慢</translation>
  </message>
  <message>
   <source>Top speed</source>
   <translation>最高速度</translation>
  </message>
  <message>
   <source>Top-1 accuracy</source>
   <translation>Top-1 准确率</translation>
  </message>
  <message>
   <source>Top-1 accuracy by time slot</source>
   <translation>各时间段的 Top-1 准确率</translation>
  </message>
  <message>
   <source>Top-3 accuracy</source>
   <translation>Top-3 准确率</translation>
  </message>
  <message>
   <source>Total dwell time</source>
   <translation>总停留时长</translation>
  </message>
  <message>
   <source>Total wait</source>
   <translation>总等待时间</translation>
  </message>
  <message>
   <source>Track coverage and data quality</source>
   <translation>轨迹覆盖情况与数据质量</translation>
  </message>
  <message>
   <source>Track segments by state</source>
   <translation>按状态划分的轨迹分段</translation>
  </message>
  <message>
   <source>TrackMiner explorer</source>
   <translation>TrackMiner 轨迹浏览器</translation>
  </message>
  <message>
   <source>TrackMiner manual (press Alt+Left for the previous page)</source>
   <translation>TrackMiner 手册（按 Alt+← 返回上一页）</translation>
  </message>
  <message>
   <source>TrackMiner models (*.tmm)</source>
   <translation>TrackMiner 模型 (*.tmm)</translation>
  </message>
  <message>
   <source>TrackMiner needs Python {required} or later, and this QGIS has Python {installed}. On Windows or macOS, install the current QGIS release from qgis.org. On Linux, upgrade the distribution, or install the package qgis from conda-forge with Python {required} or later.</source>
   <translation>TrackMiner 需要 Python {required} 或更高版本，而此 QGIS 使用的是 Python {installed}。在 Windows 或 macOS 上，请从 qgis.org 安装最新的 QGIS 版本。在 Linux 上，请升级发行版，或从 conda-forge 安装 qgis 软件包并选用 Python {required} 或更高版本。</translation>
  </message>
  <message>
   <source>TrackMiner needs {required}, and this QGIS has {installed}.</source>
   <translation>TrackMiner 需要 {required}，而当前 QGIS 中的版本为 {installed}。</translation>
  </message>
  <message>
   <source>Tracked</source>
   <translation>有记录</translation>
  </message>
  <message>
   <source>Tracks</source>
   <translation>轨迹</translation>
  </message>
  <message>
   <source>Tracks are compared in consecutive time windows of this many time steps. A time step is one sampling interval, or longer if trips have very many fixes. Longer windows tolerate larger differences in timing.</source>
   <translation>轨迹按连续的时间窗进行比较，每个时间窗包含这么多个时间步。一个时间步为一个采样间隔；行程的轨迹点很多时会更长。时间窗越长，允许的时间差异越大。</translation>
  </message>
  <message>
   <source>Tracks are compared in windows of {count:,} {count:step|steps} of {step:g} s.</source>
   <translation>轨迹按时间窗比较，每个时间窗 {count:,} 步，每步 {step:g} 秒。</translation>
  </message>
  <message>
   <source>Tracks are split into trips at gaps longer than {gap}, and at stays of at least {duration} within a radius of {radius}.</source>
   <translation>轨迹在以下位置划分为行程：长于 {gap} 的数据缺口，以及在半径 {radius} 内持续至少 {duration} 的停留。</translation>
  </message>
  <message>
   <source>Tracks are split into trips at stays of at least {duration} within a radius of {radius}, and at gaps longer than {gap} unless the object evidently travelled on.</source>
   <translation>在半径 {radius} 内至少持续 {duration} 的停留处，以及长于 {gap} 的数据缺口处（除非有证据表明对象仍在行进），把轨迹分割为行程。</translation>
  </message>
  <message>
   <source>Tracks with trip ids cannot be merged with tracks that have none. Set `trips` for both the earlier and the new tracks, or for neither.</source>
   <translation>带行程 ID 的轨迹不能与不带行程 ID 的轨迹合并。请为先前的轨迹和新轨迹都设置 `trips`，或都不设置。</translation>
  </message>
  <message>
   <source>Traffic density</source>
   <translation>交通密度</translation>
  </message>
  <message>
   <source>Traffic density in hexagons</source>
   <translation>六边形交通密度</translation>
  </message>
  <message>
   <source>Train the models on the fixes up to the time cursor.</source>
   <translation>使用截至时间游标的轨迹点训练模型。</translation>
  </message>
  <message>
   <source>Train until</source>
   <translation>训练数据截至</translation>
  </message>
  <message>
   <source>Train until cursor</source>
   <translation>训练至游标</translation>
  </message>
  <message>
   <source>Training data</source>
   <translation>训练数据</translation>
  </message>
  <message>
   <source>Training fraction</source>
   <translation>训练数据比例</translation>
  </message>
  <message>
   <source>Training the forecast models…</source>
   <translation>正在训练预测模型…</translation>
  </message>
  <message>
   <source>Training the warning models…</source>
   <translation>正在训练预警模型…</translation>
  </message>
  <message>
   <source>Travelling together</source>
   <translation>同行</translation>
  </message>
  <message>
   <source>Treat the trips as still in progress</source>
   <translation>将行程视为仍在进行中</translation>
  </message>
  <message>
   <source>Trip clusters and abnormal trips</source>
   <translation>行程簇与异常行程</translation>
  </message>
  <message>
   <source>Trip flows</source>
   <translation>行程流向</translation>
  </message>
  <message>
   <source>Trip id field</source>
   <translation>行程 ID 字段</translation>
  </message>
  <message>
   <source>Trip origins and destinations</source>
   <translation>行程的起点与终点</translation>
  </message>
  <message>
   <source>Trip points</source>
   <translation>行程轨迹点</translation>
  </message>
  <message>
   <source>Trips</source>
   <translation>行程</translation>
  </message>
  <message>
   <source>Trips are interpolated between their fixes, so the counts do not depend on the sampling interval. A trip is counted once in each cell that it crosses. Stays are not part of trips, so moored or parked objects do not dominate the result.

The field hours_per_km2 is the time spent in a cell divided by its area, which can be compared between grids and regions. It can be divided by object type and by period.

The heading is the mean direction of travel. It is not meaningful where the field one_way is near 0, which indicates traffic in opposite directions.</source>
   <translation>行程在轨迹点之间进行插值，因此计数与采样间隔无关。一个行程在它经过的每个单元中计数一次。停留不属于行程，因此系泊或停放的对象不会主导结果。

字段 hours_per_km2 是在单元内的时间除以单元面积，可在不同网格和地区之间比较。它可以按对象类型和时段划分。

航向是平均行进方向。在字段 one_way 接近 0（表示存在相反方向的交通）的位置，航向没有意义。</translation>
  </message>
  <message>
   <source>Trips in the initial training data</source>
   <translation>初始训练数据中的行程数</translation>
  </message>
  <message>
   <source>Trips that are shorter than this length, in metres, are omitted. With the default of 0, all trips are kept.</source>
   <translation>短于此长度（米）的行程将被舍弃。默认值为 0，即保留所有行程。</translation>
  </message>
  <message>
   <source>Trips, routes and speeds</source>
   <translation>行程、路线和速度</translation>
  </message>
  <message>
   <source>True positions within the error radius</source>
   <translation>真实位置落在误差半径内的比例</translation>
  </message>
  <message>
   <source>Tue</source>
   <translation>周二</translation>
  </message>
  <message>
   <source>Two objects are in an encounter while they are within this distance, in metres. If not set, it is the derived stay radius, and at least 50 m. For objects that always keep much closer, such as a herd, that default is reduced to about three times the typical distance between nearest neighbours.</source>
   <translation>两个对象相距在此距离（米）以内时即处于相遇状态。若未设置，则取推算的停留半径，且至少为 50 m。对于始终靠得近得多的对象（如兽群），该默认值减小为最近邻典型间距的约三倍。</translation>
  </message>
  <message>
   <source>Two objects are together while they are within this distance, in metres. For the method 'five instants', the limit applies to their mean distance. If not set, it is the derived stay radius, and at least 50 m. That default is doubled for 'five instants', and for objects that always keep much closer, such as a herd.</source>
   <translation>两个对象相距在此距离（米）以内时视为共现。对于方法“five instants”，此限值适用于两者的平均距离。若未设置，则取推算的停留半径，且至少为 50 m。对于“five instants”以及始终靠得近得多的对象（如兽群），该默认值加倍。</translation>
  </message>
  <message>
   <source>Two objects are together while they are within this distance, in metres. If not set, it is the derived stay radius, and at least 50 m. That default is doubled for objects that always keep much closer, such as a herd.</source>
   <translation>两个对象相距不超过此距离（米）时视为共现。若未设置，则取推算的停留半径，且至少 50 米。对于始终靠得近得多的对象（如兽群），该默认值加倍。</translation>
  </message>
  <message>
   <source>Two objects have an encounter if they come within this distance, in metres. If not set, it is the distance that was saved with the model, or else it is derived from the training data, as in 'Find encounters'.</source>
   <translation>两个对象接近到此距离（米）以内即为相遇。若未设置，则使用随模型保存的距离；否则与“查找相遇”一样由训练数据推导。</translation>
  </message>
  <message>
   <source>UTC for periods, and the solar time at each place's longitude for nights and working hours</source>
   <translation>时间段使用 UTC，夜间和工作时间使用各地点所在经度的太阳时</translation>
  </message>
  <message>
   <source>Under 0.1% of rows skipped</source>
   <translation>跳过的行少于 0.1%</translation>
  </message>
  <message>
   <source>Under 15 min</source>
   <translation>15 分钟以下</translation>
  </message>
  <message>
   <source>Unit of the reported speed</source>
   <translation>报告速度的单位</translation>
  </message>
  <message>
   <source>Unit of the speed limits</source>
   <translation>限速的单位</translation>
  </message>
  <message>
   <source>Unknown</source>
   <translation>未知</translation>
  </message>
  <message>
   <source>Unknown time zone '{name}'. Use a name such as Europe/Athens or Asia/Shanghai, or an offset such as +08:00.</source>
   <translation>未知时区“{name}”。请使用 Europe/Athens、Asia/Shanghai 等名称，或 +08:00 等偏移量。</translation>
  </message>
  <message>
   <source>Unusual stop</source>
   <translation>异常停留</translation>
  </message>
  <message>
   <source>Use a model file saved by 'Predict route' or 'Predict next place' instead of training. To use one of each, load them one after the other.</source>
   <translation>使用由“预测路径”或“预测下一位置”保存的模型文件，而不进行训练。如需同时使用这两种模型，请依次加载。</translation>
  </message>
  <message>
   <source>Use heights</source>
   <translation>使用高度</translation>
  </message>
  <message>
   <source>Uses only the object's last place.</source>
   <translation>仅使用对象的上一个地点。</translation>
  </message>
  <message>
   <source>Uses the object's last place and its trip in progress (Li et al. 2014).</source>
   <translation>使用对象的上一个地点及其进行中的行程（Li et al. 2014）。</translation>
  </message>
  <message>
   <source>Uses the sequence of the object's last few places.</source>
   <translation>使用对象最近几个地点的序列。</translation>
  </message>
  <message>
   <source>Utilization distribution (raster)</source>
   <translation>利用分布（栅格）</translation>
  </message>
  <message>
   <source>VISITS and {parameter} are both set. This tool uses either visits or tracks, not both, so clear one of them.</source>
   <translation>同时设置了VISITS和{parameter}。此工具只能使用到访或轨迹中的一种，请清除其中之一。</translation>
  </message>
  <message>
   <source>Values below these classes (hidden)</source>
   <translation>低于以上各级的值（已隐藏）</translation>
  </message>
  <message>
   <source>Variograms</source>
   <translation>变异函数图</translation>
  </message>
  <message>
   <source>Velocity autocorrelation timescale</source>
   <translation>速度自相关时间尺度</translation>
  </message>
  <message>
   <source>Vertical encounter distance</source>
   <translation>垂直相遇距离</translation>
  </message>
  <message>
   <source>Very high use</source>
   <translation>使用程度很高</translation>
  </message>
  <message>
   <source>Visits</source>
   <translation>到访</translation>
  </message>
  <message>
   <source>Visits (instead of tracks)</source>
   <translation>到访（代替轨迹）</translation>
  </message>
  <message>
   <source>Visits and dwell times by place</source>
   <translation>各地点的到访与停留时长</translation>
  </message>
  <message>
   <source>Visits that are shorter than this, in minutes, are left out. If not set, all are listed.</source>
   <translation>短于此时长（分钟）的到访不列出。若未设置，则全部列出。</translation>
  </message>
  <message>
   <source>Visits whose arrival or departure was not recorded. The dwell time estimate excludes those without an arrival, and treats the duration of the others as a lower bound (censored).</source>
   <translation>未记录到达或离开的到访。估计停留时长时，不计入未记录到达的到访，其余到访的时长视为下限（删失）。</translation>
  </message>
  <message>
   <source>Wait</source>
   <translation>等待</translation>
  </message>
  <message>
   <source>Waited 6 to 24 h</source>
   <translation>等待 6 至 24 小时</translation>
  </message>
  <message>
   <source>Waited over 24 h</source>
   <translation>等待超过 24 小时</translation>
  </message>
  <message>
   <source>Waited under 6 h</source>
   <translation>等待不足 6 小时</translation>
  </message>
  <message>
   <source>Waited, but did not berth</source>
   <translation>等待但未靠泊</translation>
  </message>
  <message>
   <source>Waiting</source>
   <translation>等待中</translation>
  </message>
  <message>
   <source>Warning</source>
   <translation>预警</translation>
  </message>
  <message>
   <source>Warnings</source>
   <translation>预警</translation>
  </message>
  <message>
   <source>Warnings are tested in sampled parts of the test period, which last this long in total.</source>
   <translation>预警在测试期的若干抽样时段中测试，此为这些时段的总时长。</translation>
  </message>
  <message>
   <source>Watch list</source>
   <translation>关注名单</translation>
  </message>
  <message>
   <source>Weak</source>
   <translation>弱</translation>
  </message>
  <message>
   <source>Weak, medium and strong divide the range from the lowest to the highest strength into thirds. They divide 0 to 1 instead if there are fewer than ten pairs, if the strengths are almost equal, or with the method 'five instants'.</source>
   <translation>弱、中、强将最低到最高关联强度的范围三等分。若对象对少于十个、各关联强度几乎相等，或使用方法“five instants”，则改为将 0 到 1 三等分。</translation>
  </message>
  <message>
   <source>Wed</source>
   <translation>周三</translation>
  </message>
  <message>
   <source>Weekday daytime</source>
   <translation>周一至周五的白天</translation>
  </message>
  <message>
   <source>Weekends</source>
   <translation>周末</translation>
  </message>
  <message>
   <source>Weekly pattern of each object</source>
   <translation>各对象的每周规律</translation>
  </message>
  <message>
   <source>Weight of days together</source>
   <translation>共现天数的权重</translation>
  </message>
  <message>
   <source>Weight of direction (method 'lp-mt')</source>
   <translation>方向权重（“lp-mt”方法）</translation>
  </message>
  <message>
   <source>Weight of distance (method 'lp-mt')</source>
   <translation>距离权重（“lp-mt”方法）</translation>
  </message>
  <message>
   <source>Weight of heading in the multi-factor Hausdorff distance</source>
   <translation>多因素 Hausdorff 距离中航向的权重</translation>
  </message>
  <message>
   <source>Weight of position in the multi-factor Hausdorff distance</source>
   <translation>多因素 Hausdorff 距离中位置的权重</translation>
  </message>
  <message>
   <source>Weight of proximity</source>
   <translation>邻近度的权重</translation>
  </message>
  <message>
   <source>Weight of speed in the multi-factor Hausdorff distance</source>
   <translation>多因素 Hausdorff 距离中速度的权重</translation>
  </message>
  <message>
   <source>Weight of time together</source>
   <translation>共现时长的权重</translation>
  </message>
  <message>
   <source>What must match for two tracks to be similar. 'route and speed' compares positions at the same time since departure. 'route only' compares positions at the same fraction of the distance travelled. 'path' also tolerates different start and end points along the same route, which suits incomplete tracks. Lines without times need 'route only' or 'path'.</source>
   <translation>两条轨迹在哪些方面一致才算相似。“路线和速度”比较出发后相同时间的位置。“仅路线”比较行驶距离比例相同处的位置。“通道”还允许同一路线上的起点和终点不同，适用于不完整的轨迹。没有时间的线要素须选择“仅路线”或“通道”。</translation>
  </message>
  <message>
   <source>What must match for two trips to be similar. 'route and speed' compares positions at the same time since departure. 'route only' ignores speed. 'path' also tolerates different start and end points along the same route, which suits incomplete trips.</source>
   <translation>两个行程在哪些方面一致才算相似。“route and speed”比较出发后相同时间的位置。“route only”忽略速度。“path”还允许同一路线上的起点和终点不同，适用于不完整的行程。</translation>
  </message>
  <message>
   <source>What the position error field holds. 'auto' detects it from its values and its name.</source>
   <translation>位置误差字段所含的内容。'auto' 根据其数值和名称识别。</translation>
  </message>
  <message>
   <source>When each object was tracked</source>
   <translation>各对象有记录的时段</translation>
  </message>
  <message>
   <source>When the highest-ranked pairs were together</source>
   <translation>排名最高的对象对的共处时段</translation>
  </message>
  <message>
   <source>Whenever a learning model is trained again, its fixes that are older than this many days are deleted from it. The model then follows recent traffic, and its size and run time stop growing. If not set, it keeps all fixes.</source>
   <translation>学习中的模型每次重新训练时，早于此天数的轨迹点会从模型中删除。这样模型会跟随近期的交通状况，其大小和运行时间也不再增长。若未设置，则保留所有轨迹点。</translation>
  </message>
  <message>
   <source>Whether weekends get a separate routine. 'apart' always separates them from weekdays, and 'like weekdays' never does. 'auto' separates them only if they differ from weekdays in the data.</source>
   <translation>是否为周末单独学习日常规律。“apart”总是将周末与工作日分开，“like weekdays”从不分开。“auto”仅在数据中周末与工作日有差异时才分开。</translation>
  </message>
  <message>
   <source>Whole data feed</source>
   <translation>整个数据源</translation>
  </message>
  <message>
   <source>With Live on, this tab lists predicted encounters, arrivals and alerts. It is an analysis tool, not an aid to navigation.</source>
   <translation>开启“实时”后，此选项卡列出预测的相遇、到达以及告警。本功能是分析工具，不是助航设备。</translation>
  </message>
  <message>
   <source>With an encounter distance, the tool also evaluates the warnings of 'Predict encounters'. With zones, it evaluates those of 'Predict arrivals'. Both are compared with warnings from constant speed and course.</source>
   <translation>给定相遇距离时，本工具还会评估“预测相遇”的预警；给定区域时，还会评估“预测到达”的预警。两者均与按恒定速度和航向得到的预警对比。</translation>
  </message>
  <message>
   <source>Without a label field, a hidden Markov model of step length and turning angle finds the states, and they are named by their speed. Such states describe movement only: a slow state is not necessarily fishing or foraging.

With a label field, the tool learns your own states from the rows that have a label, and labels the other rows. It uses the speed and straightness before and after each fix, and the time of day. Label whole periods of several objects, with examples of every state. The report gives the accuracy on objects that were held out of the training.

Time in a gap belongs to no state, unless the object evidently stayed where it was or travelled on.</source>
   <translation>没有标签字段时，由步长和转角的隐马尔可夫模型识别状态，并按速度命名。这些状态只描述运动：慢速状态不一定是捕鱼或觅食。

有标签字段时，工具从有标签的行学习您自己的状态，并标注其他行。它使用每个轨迹点前后的速度和直线度，以及一天中的时刻。请标注多个对象的完整时段，并包含每个状态的示例。报告给出在未参与训练的留出对象上的准确率。

数据缺口中的时间不属于任何状态，除非对象明显停留在原地或继续行进。</translation>
  </message>
  <message>
   <source>Wrong direction</source>
   <translation>逆向行驶</translation>
  </message>
  <message>
   <source>Wrote {added:,} {added:row|rows}, replacing {replaced:,} that {replaced:was|were} still in progress at the end of the previous run. The result now has {total:,} {total:row|rows}.</source>
   <translation>写入 {added:,} 行，替换了上次运行结束时仍在进行中的 {replaced:,} 行。结果现有 {total:,} 行。</translation>
  </message>
  <message>
   <source>Yes</source>
   <translation>是</translation>
  </message>
  <message>
   <source>Z_FIELD is set, but heights are ignored because USE_Z is not ticked.</source>
   <translation>已设置 Z_FIELD，但未勾选 USE_Z，因此忽略高度。</translation>
  </message>
  <message>
   <source>Zone</source>
   <translation>区域</translation>
  </message>
  <message>
   <source>Zone name field</source>
   <translation>区域名称字段</translation>
  </message>
  <message>
   <source>Zone visits</source>
   <translation>区域到访</translation>
  </message>
  <message>
   <source>Zones</source>
   <translation>区域</translation>
  </message>
  <message>
   <source>Zones with rules</source>
   <translation>规则区域</translation>
  </message>
  <message>
   <source>`as_of` is before the end of the model's training data ({time}), so the prediction would use later data. Choose a later time, or train a model only on the data up to `as_of`.</source>
   <translation>`as_of` 早于模型训练数据的结束时间（{time}），预测会用到其后的数据。请选择更晚的时间，或只用截至 `as_of` 的数据训练模型。</translation>
  </message>
  <message>
   <source>`centre` is {threshold:g} and `n_clusters` is {count}, but each of them determines the number of clusters. Set only one of them.</source>
   <translation>`centre` 为 {threshold:g}，`n_clusters` 为 {count}，但两者都会决定簇的数量。请只设置其中之一。</translation>
  </message>
  <message>
   <source>`count` is {count:,}, but can be at most {max_count:,} in the scenario '{scenario}'. Simulate fewer tracks.</source>
   <translation>`count` 为 {count:,}，但在场景“{scenario}”中最多只能为 {max_count:,}。请减少模拟的轨迹数量。</translation>
  </message>
  <message>
   <source>`delimiter` must be one ASCII character, such as ',', ';' or a tab, not {value}.</source>
   <translation>`delimiter` 必须是单个 ASCII 字符，例如 ','、';' 或制表符，而不是 {value}。</translation>
  </message>
  <message>
   <source>`end` is before `start`: the period would run from {start} to {end}. Choose a later end or an earlier start.</source>
   <translation>`end` 早于 `start`：该时段将从 {start} 到 {end}。请选择更晚的结束时间或更早的开始时间。</translation>
  </message>
  <message>
   <source>`error` contains only the values {values}, which may be Argos classes, HDOP or metres. Set `error_kind` to say which.</source>
   <translation>`error` 只包含数值 {values}，它们可能是 Argos 等级、HDOP 或米。请设置 `error_kind` 加以指明。</translation>
  </message>
  <message>
   <source>`error` is read as Argos classes, but contains the value '{value}'. The classes are 3, 2, 1, 0, A, B, Z and G. Correct that value, or set `error_kind`.</source>
   <translation>`error` 按 Argos 等级读取，但包含值 '{value}'。有效等级为 3、2、1、0、A、B、Z 和 G。请更正该值，或设置 `error_kind`。</translation>
  </message>
  <message>
   <source>`finished` must hold one boolean for each of the {count:,} tracks, but it has the shape {shape} and the type {dtype}.</source>
   <translation>`finished` 必须为 {count:,} 条轨迹各提供一个布尔值，但其形状为 {shape}，类型为 {dtype}。</translation>
  </message>
  <message>
   <source>`folder` ({input_path}) is inside `results` ({results_path}). Choose a `results` directory that does not contain the input directory.</source>
   <translation>`folder`（{input_path}）位于 `results`（{results_path}）之内。请选择不包含输入目录的 `results` 目录。</translation>
  </message>
  <message>
   <source>`groups` has {count:,} values, but needs one for each row that the tracks were made from.</source>
   <translation>`groups` 有 {count:,} 个值，但生成轨迹所用的每一行都需要一个值。</translation>
  </message>
  <message>
   <source>`instants` contains '{value}', which is not a valid time. Use a date and time such as 2024-01-09 10:00.</source>
   <translation>`instants` 中的“{value}”不是有效的时间。请使用日期和时间，例如 2024-01-09 10:00。</translation>
  </message>
  <message>
   <source>`instants` has {time_count} times, but `object_ids` has {id_count} ids. Specify one time for all objects, or one time for each object.</source>
   <translation>`instants` 有 {time_count} 个时间，而 `object_ids` 有 {id_count} 个 ID。请为所有对象指定同一个时间，或为每个对象各指定一个时间。</translation>
  </message>
  <message>
   <source>`interval` is {seconds:g} s, which would produce {count:,.0f} points. The limit is {limit:,}. Choose a longer interval.</source>
   <translation>`interval` 为 {seconds:g} 秒，将生成 {count:,.0f} 个点，而上限为 {limit:,} 个。请选择更长的间隔。</translation>
  </message>
  <message>
   <source>`labels` contains both text and numbers. Convert all labels to text.</source>
   <translation>`labels` 同时包含文本和数字。请将所有标签转换为文本。</translation>
  </message>
  <message>
   <source>`labels` has the shape {shape}, but the tracks were made from {row_count:,} rows. Pass one label for each of those rows, with None or NaN where it is unknown.</source>
   <translation>`labels` 的形状为 {shape}，但轨迹由 {row_count:,} 行生成。请为其中每一行提供一个标签，未知时使用 None 或 NaN。</translation>
  </message>
  <message>
   <source>`labels` has the value '{label}', which is not a state of the model. Add these labels to the model with update, or predict without them.</source>
   <translation>`labels` 含有值“{label}”，它不是模型的状态。请用 update 将这些标签加入模型，或在预测时不使用它们。</translation>
  </message>
  <message>
   <source>`labels` is empty for every fix. Label examples of each state, or leave `labels` unset to find states from speed and turning alone.</source>
   <translation>所有轨迹点的 `labels` 均为空。请为每个状态标注示例，或不设置 `labels`，仅根据速度和转向识别状态。</translation>
  </message>
  <message>
   <source>`labels` needs `current`, the tracks whose rows it describes.</source>
   <translation>`labels` 需要 `current`，即它所描述的行对应的轨迹。</translation>
  </message>
  <message>
   <source>`last_day` ({last_date}) is before `first_day` ({first_date}). Choose a period that ends on or after its first day.</source>
   <translation>`last_day`（{last_date}）早于 `first_day`（{first_date}）。请选择结束日期不早于开始日期的时段。</translation>
  </message>
  <message>
   <source>`levels` includes 1 (100%), but only a convex polygon can contain all of an object's time. Use levels below 1, or set `method` to 'convex polygon'.</source>
   <translation>`levels` 包含 1（100%），但只有凸多边形能包含对象的全部时间。请使用小于 1 的水平，或将 `method` 设为“凸多边形”。</translation>
  </message>
  <message>
   <source>`levels` is '{text}'. List 1 to {max_levels} positive levels, either all as fractions of the time, such as 0.5, 0.95, or all as percentages, such as 50, 95.</source>
   <translation>`levels` 为“{text}”。请列出 1 至 {max_levels} 个大于 0 的水平，全部写成时间比例（如 0.5, 0.95）或全部写成百分数（如 50, 95）。</translation>
  </message>
  <message>
   <source>`object_ids`, `place_ids`, `start` and `end` differ in length: {lengths}. Each must have one value per visit.</source>
   <translation>`object_ids`、`place_ids`、`start` 和 `end` 的长度不同：{lengths}。每一列都必须为每次访问提供一个值。</translation>
  </message>
  <message>
   <source>`period` is too short: it would produce about {row_count:,.0f} rows, and the limit is {max_row_count:,}. Choose a longer period.</source>
   <translation>`period` 太短：将产生约 {row_count:,.0f} 行，而上限为 {max_row_count:,} 行。请选择更长的时段。</translation>
  </message>
  <message>
   <source>`previous` comes from another analysis, or its tracks differ from the new ones in having trip ids or planar coordinates. Use the same kind of input in every update.</source>
   <translation>`previous` 来自另一种分析，或其轨迹与新轨迹在是否有行程编号或是否为平面坐标上不一致。每次更新请使用同类输入。</translation>
  </message>
  <message>
   <source>`previous` was computed from other fixes of {date} (time zone {zone}) than those in `tracks`, and does not store its fixes. The results for two parts of one day cannot be combined. Provide all fixes of that day in one run, or none of them. To add fixes in arbitrary batches, rebuild the table from all tracks with KEEP_FIXES enabled.</source>
   <translation>`previous` 中 {date}（时区 {zone}）的结果由不同于 `tracks` 的轨迹点计算得到，且未保存其轨迹点。同一天两部分数据的结果无法合并。请在一次运行中提供当天的全部轨迹点，或完全不提供。若要任意分批添加轨迹点，请启用 KEEP_FIXES 并用全部轨迹重新生成该表。</translation>
  </message>
  <message>
   <source>`previous` was computed with `tasks`, which is not set in this run. Set it as before, in every update.</source>
   <translation>`previous` 计算时使用了 `tasks`，但本次运行未设置该参数。每次更新都请按之前的方式设置。</translation>
  </message>
  <message>
   <source>`previous` was computed with a different source of visits than this run: `zones`, `visits` or neither. Select the same source as before, in every update.</source>
   <translation>`previous` 计算时所用的到访来源（`zones`、`visits` 或两者都不用）与本次运行不同。每次更新都请选择与之前相同的来源。</translation>
  </message>
  <message>
   <source>`slots` is '{text}', which is not a valid list of time slots. List the hours at which the slots start, such as 0,6,9,12,14,18,24 or 22,6,7:30,17. The hours must be in chronological order, span at most 24 hours and define at most {max_count} slots.</source>
   <translation>`slots` 为“{text}”，不是有效的时段列表。请列出各时段的起始时刻（小时），例如 0,6,9,12,14,18,24 或 22,6,7:30,17。这些时刻必须按时间顺序排列，跨度不超过 24 小时，且最多定义 {max_count} 个时段。</translation>
  </message>
  <message>
   <source>`start` is set, but there are no tracks to score after that time. Provide `current` or `tracks`.</source>
   <translation>已设置 `start`，但没有可在该时间之后评分的轨迹。请提供 `current` 或 `tracks`。</translation>
  </message>
  <message>
   <source>`start` is {start}, which is before the model's last fix at {end}. The training data would overlap the period to be scored. Choose a later time, or train a model only on earlier data.</source>
   <translation>`start` 为 {start}，早于模型的最后一个轨迹点（{end}），训练数据会与待评分的时段重叠。请选择更晚的时间，或仅用更早的数据训练模型。</translation>
  </message>
  <message>
   <source>`stays` is {value}, and must be a StayRule or None. To keep stays inside trips, set `split_at_stays` to False.</source>
   <translation>`stays` 为 {value}，但必须是 StayRule 或 None。若不想在停留处切分行程，请将 `split_at_stays` 设为 False。</translation>
  </message>
  <message>
   <source>`time_format` '{text}' contains minutes or seconds but no hour. Add the hour, or check the letter case: the month is %m or MM, and the minute is %M or mm.</source>
   <translation>`time_format` '{text}' 包含分或秒，但没有小时。请添加小时，或检查大小写：月份是 %m 或 MM，分钟是 %M 或 mm。</translation>
  </message>
  <message>
   <source>`time_format` '{text}' has an invalid origin. It must end with a date after the year 1, as in 'days since 2023-12-31'.</source>
   <translation>`time_format` '{text}' 的起点无效。它必须以公元 1 年之后的日期结尾，例如 'days since 2023-12-31'。</translation>
  </message>
  <message>
   <source>`time_format` '{text}' must contain the year, the month and the day exactly once each, as in %d/%m/%Y %H:%M:%S or dd/MM/yyyy HH:mm:ss.</source>
   <translation>`time_format` '{text}' 必须包含年、月、日，且各出现一次，例如 %d/%m/%Y %H:%M:%S 或 dd/MM/yyyy HH:mm:ss。</translation>
  </message>
  <message>
   <source>`tracks` has fixes of object '{name}' on {date}, which is between that object's first_time and last_time in `previous`. `previous` does not store its fixes, so these fixes might be counted twice. Use only fixes after each object's last_time or before its first_time. To add data in any order, learn the routine again from all tracks with KEEP_FIXES.</source>
   <translation>`tracks` 含有对象“{name}”在 {date} 的轨迹点，该日期位于 `previous` 中此对象的 first_time 与 last_time 之间。`previous` 未存储其轨迹点，因此这些轨迹点可能被重复计数。请只使用各对象 last_time 之后或 first_time 之前的轨迹点。如需按任意顺序添加数据，请启用 KEEP_FIXES，用全部轨迹重新学习日常规律。</translation>
  </message>
  <message>
   <source>`use_z` needs points with Z values in every track, but at least one track has none. Add them from a field with the QGIS tool 'Set Z value', or turn `use_z` off.</source>
   <translation>`use_z` 要求每条轨迹都有带 Z 值的点，但至少有一条轨迹没有。请用 QGIS 工具“设置 Z 值”从字段添加，或关闭 `use_z`。</translation>
  </message>
  <message>
   <source>`{argument}` and {reference} differ in length: their shapes are {shape} and {reference_shape}. Pass one value per fix in each column.</source>
   <translation>`{argument}` 与 {reference} 的长度不同：形状分别为 {shape} 和 {reference_shape}。每一列都应为每个轨迹点提供一个值。</translation>
  </message>
  <message>
   <source>`{argument}` cannot be passed together with a model, which has its own settings. Pass it when you create the model.</source>
   <translation>`{argument}` 不能与模型同时传入，因为模型有自己的设置。请在创建模型时传入。</translation>
  </message>
  <message>
   <source>`{argument}` contains a {actual_type}, but each geometry must be a {expected_type}. Select those rows, or convert the geometries.</source>
   <translation>`{argument}` 包含 {actual_type}，但每个几何图形都必须是 {expected_type}。请筛选这些行，或转换几何图形。</translation>
  </message>
  <message>
   <source>`{argument}` contains the value '{value}', which is not a number. Choose a field of numbers, or remove that value.</source>
   <translation>`{argument}` 包含值 '{value}'，它不是数字。请选择数值字段，或删除该值。</translation>
  </message>
  <message>
   <source>`{argument}` has no CRS, and its coordinates are not longitude and latitude. Set its CRS with set_crs().</source>
   <translation>`{argument}` 没有坐标参考系，且其坐标不是经纬度。请用 set_crs() 设置坐标参考系。</translation>
  </message>
  <message>
   <source>`{argument}` has no timestamps, which the watch list needs to measure speeds, stops and gaps. Use points with a time field, or lines with times as M values.</source>
   <translation>`{argument}` 没有时间戳，而关注名单需要时间戳来计算速度、停留和数据缺口。请使用带时间字段的点，或以 M 值存储时间的线。</translation>
  </message>
  <message>
   <source>`{argument}` has the shape {shape}, but needs one value for each of {count:,} rows.</source>
   <translation>`{argument}` 的形状为 {shape}，但 {count:,} 行中的每一行都需要一个值。</translation>
  </message>
  <message>
   <source>`{argument}` has the type {actual_type}, and must be {expected_type}, or a GeoDataFrame. To read a file, use geopandas.read_file().</source>
   <translation>`{argument}` 的类型为 {actual_type}，但必须是 {expected_type} 或 GeoDataFrame。要读取文件，请使用 geopandas.read_file()。</translation>
  </message>
  <message>
   <source>`{argument}` has the type {actual_type}, and must be {expected_type}, or a pandas DataFrame of fixes. To read a file, use pandas.read_csv().</source>
   <translation>`{argument}` 的类型为 {actual_type}，但必须是 {expected_type} 或由轨迹点组成的 pandas DataFrame。要读取文件，请使用 pandas.read_csv()。</translation>
  </message>
  <message>
   <source>`{argument}` has the type {actual_type}, and must be {expected_type}, or a pandas DataFrame with the columns {options}. detect_stays(tracks).visits has the visits of tracks.</source>
   <translation>`{argument}` 的类型为 {actual_type}，但必须是 {expected_type} 或包含列 {options} 的 pandas DataFrame。detect_stays(tracks).visits 包含轨迹的到访。</translation>
  </message>
  <message>
   <source>`{argument}` has the type {actual_type}, and must be {expected_type}.</source>
   <translation>`{argument}` 的类型为 {actual_type}，但必须是 {expected_type}。</translation>
  </message>
  <message>
   <source>`{argument}` has the type {actual_type}, and must be {expected_type}. Instead, you can pass each setting as a keyword: {options}.</source>
   <translation>`{argument}` 的类型为 {actual_type}，但必须是 {expected_type}。也可以用关键字传入各项设置：{options}。</translation>
  </message>
  <message>
   <source>`{argument}` has the type {actual_type}, and must be {expected_type}. Pass its attribute {attribute}.</source>
   <translation>`{argument}` 的类型为 {actual_type}，但必须是 {expected_type}。请传入它的属性 {attribute}。</translation>
  </message>
  <message>
   <source>`{argument}` is '{value}', and must be one of: {options}.</source>
   <translation>`{argument}` 为“{value}”，但必须是以下之一：{options}。</translation>
  </message>
  <message>
   <source>`{argument}` is '{value}', and must be the name of a column: {options}.</source>
   <translation>`{argument}` 为“{value}”，但必须是以下列名之一：{options}。</translation>
  </message>
  <message>
   <source>`{argument}` is '{value}', which is not a valid time, or is a local time that daylight saving skips or repeats. Write it with its UTC offset, such as 2024-03-31T14:30:00+02:00.</source>
   <translation>`{argument}` 为“{value}”，它不是有效的时间，或是被夏令时跳过或重复的当地时间。请连同 UTC 偏移量一起填写，例如 2024-03-31T14:30:00+02:00。</translation>
  </message>
  <message>
   <source>`{argument}` is a data frame that make_tracks cannot read with its defaults. Call make_tracks yourself. It reports: {reason}</source>
   <translation>`{argument}` 是 make_tracks 无法按默认设置读取的数据框。请自行调用 make_tracks。它报告：{reason}</translation>
  </message>
  <message>
   <source>`{argument}` is a data frame, and must be a single value or one column.</source>
   <translation>`{argument}` 是数据框，但必须是单个值或一列。</translation>
  </message>
  <message>
   <source>`{argument}` is in longitude and latitude, but the tracks are planar. Use coordinates in metres, or tracks on the Earth.</source>
   <translation>`{argument}` 使用经纬度，但轨迹使用平面坐标。请使用以米为单位的坐标，或使用地球表面上的轨迹。</translation>
  </message>
  <message>
   <source>`{argument}` is split into trips, but this analysis needs one track for each object, including its stays and gaps. Use the original tracks, without trip ids.</source>
   <translation>`{argument}` 已被分割为行程，但此分析要求每个对象只有一条轨迹，并包含其停留和数据缺口。请使用不带行程 ID 的原始轨迹。</translation>
  </message>
  <message>
   <source>`{argument}` is {value} for the zone '{name}'. Use a speed above 0.</source>
   <translation>区域“{name}”的 `{argument}` 为 {value}。请使用大于 0 的速度。</translation>
  </message>
  <message>
   <source>`{argument}` is {value}, and must be a number from {min_value:g} to {max_value:g}.</source>
   <translation>`{argument}` 为 {value}，必须是 {min_value:g} 到 {max_value:g} 之间的数。</translation>
  </message>
  <message>
   <source>`{argument}` is {value}, and must be the boolean True or False.</source>
   <translation>`{argument}` 为 {value}，但必须是布尔值 True 或 False。</translation>
  </message>
  <message>
   <source>`{argument}` must be numbers, but a value cannot be converted ({reason}). Correct that value, or replace it with NaN.</source>
   <translation>`{argument}` 必须是数值，但有一个值无法转换（{reason}）。请更正该值，或将其替换为 NaN。</translation>
  </message>
  <message>
   <source>`{argument}` names the zone '{name}', which does not exist. Use the names of the polygons.</source>
   <translation>`{argument}` 指定的区域“{name}”不存在。请使用多边形的名称。</translation>
  </message>
  <message>
   <source>a second object or feed under the same id</source>
   <translation>同一编号下的第二个目标或数据源</translation>
  </message>
  <message>
   <source>accuracy,validate,test,calibration,LP-MT</source>
   <translation>准确率,验证,测试,校准,LP-MT</translation>
  </message>
  <message>
   <source>accuracy,validate,test,error,PS-Tree</source>
   <translation>准确率,验证,测试,误差,PS-Tree</translation>
  </message>
  <message>
   <source>accuracy,validate,test,routine,K-Means</source>
   <translation>准确率,验证,测试,日常规律,作息,K-Means</translation>
  </message>
  <message>
   <source>already counted in an earlier run</source>
   <translation>已在先前的运行中计入</translation>
  </message>
  <message>
   <source>anomaly,abnormal,deviation,classify,monitor,STTCA</source>
   <translation>异常,偏离,分类,监控,STTCA</translation>
  </message>
  <message>
   <source>anomaly,alert,abnormal,grounding,dark,spoofing,deviation,monitor,geofence,speeding</source>
   <translation>异常,告警,搁浅,失联,欺骗,偏离,监控,电子围栏,超速</translation>
  </message>
  <message>
   <source>behaviour,activity,HMM,hidden Markov,fishing,foraging,travel mode,time budget</source>
   <translation>行为,活动,HMM,隐马尔可夫,捕鱼,觅食,出行方式,时间分配</translation>
  </message>
  <message>
   <source>behaviour,anomaly,outlier,abnormal,STTCA,STHD,Hausdorff</source>
   <translation>行为,异常,异常点,STTCA,STHD,Hausdorff</translation>
  </message>
  <message>
   <source>berth,anchorage,waiting,turnaround,alongside,vessel,depot,site visit</source>
   <translation>泊位,锚地,等待,周转,靠泊,船舶,场站,现场到访</translation>
  </message>
  <message>
   <source>clock hour skipped or repeated by daylight saving</source>
   <translation>夏令时跳过或重复的时刻</translation>
  </message>
  <message>
   <source>combined with weekdays</source>
   <translation>与周一至周五合并</translation>
  </message>
  <message>
   <source>csv,excel,xlsx,gpx,kml,geojson,movebank,argos,ais,collar,load,open,merge</source>
   <translation>csv,excel,xlsx,gpx,kml,geojson,movebank,argos,ais,项圈,加载,打开,合并</translation>
  </message>
  <message>
   <source>date far from all others</source>
   <translation>日期远离其他所有日期</translation>
  </message>
  <message>
   <source>days</source>
   <translation>天</translation>
  </message>
  <message>
   <source>destination,ETA,arrival,forecast,LP-MT,Markov</source>
   <translation>目的地,ETA,到达,位置预测,运动趋势,LP-MT,马尔可夫</translation>
  </message>
  <message>
   <source>early warning,CPA,TCPA,collision,conflict,near miss,proximity,forecast</source>
   <translation>预警,CPA,TCPA,碰撞,冲突,险情,接近,预测</translation>
  </message>
  <message>
   <source>early warning,ETA,geofence,berth,depot,restricted area,entry,forecast</source>
   <translation>预警,ETA,地理围栏,泊位,车场,禁区,进入,预测</translation>
  </message>
  <message>
   <source>ended</source>
   <translation>已结束</translation>
  </message>
  <message>
   <source>fast</source>
   <translation>快速</translation>
  </message>
  <message>
   <source>forecast,future,position,ETA,H3,PS-Tree</source>
   <translation>轨迹预测,未来,位置,ETA,H3,前缀共享树,PS-Tree</translation>
  </message>
  <message>
   <source>geofence,region,area,entry,exit,port call,H3</source>
   <translation>地理围栏,区域,范围,进入,离开,靠港,H3</translation>
  </message>
  <message>
   <source>h</source>
   <translation>小时</translation>
  </message>
  <message>
   <source>habit,schedule,home,hot spot,time of day,K-Means</source>
   <translation>习惯,作息,住所,热点,时段,K-Means</translation>
  </message>
  <message>
   <source>habit,schedule,time of day,whereabouts,K-Means</source>
   <translation>习惯,作息,日常规律,时间匹配,位置预测,K-Means</translation>
  </message>
  <message>
   <source>id {place_id}</source>
   <translation>编号 {place_id}</translation>
  </message>
  <message>
   <source>impossible jump</source>
   <translation>不可能的跳变</translation>
  </message>
  <message>
   <source>in {duration}</source>
   <translation>{duration}后</translation>
  </message>
  <message>
   <source>interpolate,Kalman,smooth,simplify,generalize,Douglas-Peucker,animation</source>
   <translation>插值,卡尔曼,平滑,简化,综合,道格拉斯-普克,动画</translation>
  </message>
  <message>
   <source>km</source>
   <translation>千米</translation>
  </message>
  <message>
   <source>km/h</source>
   <translation>千米/小时</translation>
  </message>
  <message>
   <source>km²</source>
   <translation>km²</translation>
  </message>
  <message>
   <source>kn</source>
   <translation>节</translation>
  </message>
  <message>
   <source>line with too few or too many fields</source>
   <translation>字段过少或过多的行</translation>
  </message>
  <message>
   <source>m</source>
   <translation>米</translation>
  </message>
  <message>
   <source>make_tracks needs a pandas DataFrame, or the columns `ids`, `time`, `x` and `y`. To read a file, use pandas.read_csv().</source>
   <translation>make_tracks 需要 pandas DataFrame，或者 `ids`、`time`、`x` 和 `y` 四列。要读取文件，请使用 pandas.read_csv()。</translation>
  </message>
  <message>
   <source>marked as bad in the layer</source>
   <translation>在图层中被标记为无效</translation>
  </message>
  <message>
   <source>medium</source>
   <translation>中速</translation>
  </message>
  <message>
   <source>medium fast</source>
   <translation>中快速</translation>
  </message>
  <message>
   <source>medium slow</source>
   <translation>中慢速</translation>
  </message>
  <message>
   <source>meeting,rendezvous,proximity,closest approach,CPA,convoy,herd</source>
   <translation>相遇,会合,邻近,最近会遇点,CPA,编队,兽群</translation>
  </message>
  <message>
   <source>min</source>
   <translation>分钟</translation>
  </message>
  <message>
   <source>misplaced quotes, so QGIS omits the row from the layer (first at line {line:,})</source>
   <translation>引号位置有误，因此 QGIS 未将该行载入图层（首次出现在第 {line:,} 行）</translation>
  </message>
  <message>
   <source>m²</source>
   <translation>m²</translation>
  </message>
  <message>
   <source>nearest,neighbour,search,distance,STHD,Hausdorff</source>
   <translation>最近,近邻,搜索,距离,STHD,Hausdorff</translation>
  </message>
  <message>
   <source>no id</source>
   <translation>没有标识</translation>
  </message>
  <message>
   <source>no readable time</source>
   <translation>没有可读的时间</translation>
  </message>
  <message>
   <source>no sequence id</source>
   <translation>没有序列 ID</translation>
  </message>
  <message>
   <source>no valid position</source>
   <translation>没有有效位置</translation>
  </message>
  <message>
   <source>no valid position, so QGIS omits the row from the layer (first at line {line:,})</source>
   <translation>没有有效位置，因此 QGIS 未将该行载入图层（首次出现在第 {line:,} 行）</translation>
  </message>
  <message>
   <source>no weekend in the data</source>
   <translation>数据中没有周末</translation>
  </message>
  <message>
   <source>none</source>
   <translation>无</translation>
  </message>
  <message>
   <source>not in the training data</source>
   <translation>不在训练数据中</translation>
  </message>
  <message>
   <source>not later than the object's last fix in an earlier run</source>
   <translation>不晚于先前运行中该对象的最后一个轨迹点</translation>
  </message>
  <message>
   <source>not range-resident</source>
   <translation>无稳定活动范围</translation>
  </message>
  <message>
   <source>not ranked</source>
   <translation>未列入排名</translation>
  </message>
  <message>
   <source>now</source>
   <translation>现在</translation>
  </message>
  <message>
   <source>origin,destination,OD matrix,desire lines,commute,taxi,H3</source>
   <translation>起点,终点,OD 矩阵,期望线,通勤,出租车,H3</translation>
  </message>
  <message>
   <source>origin,destination,OD matrix,transition,Markov</source>
   <translation>起点,终点,OD 矩阵,转移,马尔可夫</translation>
  </message>
  <message>
   <source>outlier,filter,duplicate,speed,heading,GPS,AIS</source>
   <translation>异常点,过滤,重复,速度,航向,GPS,AIS</translation>
  </message>
  <message>
   <source>p-value</source>
   <translation>p 值</translation>
  </message>
  <message>
   <source>path</source>
   <translation>通道</translation>
  </message>
  <message>
   <source>port call,dwell time,waiting,berth,occupancy,home,work,revisit</source>
   <translation>靠港,停留时长,等待,泊位,占用,住所,工作地,重访</translation>
  </message>
  <message>
   <source>position (0, 0)</source>
   <translation>位置为 (0, 0)</translation>
  </message>
  <message>
   <source>position frozen while the object moved on</source>
   <translation>目标仍在移动而位置冻结</translation>
  </message>
  <message>
   <source>random,synthetic,sample,test data</source>
   <translation>随机,合成,样本,测试数据</translation>
  </message>
  <message>
   <source>rejected by the expression</source>
   <translation>被表达式剔除</translation>
  </message>
  <message>
   <source>resident</source>
   <translation>定居</translation>
  </message>
  <message>
   <source>route and speed</source>
   <translation>路线和速度</translation>
  </message>
  <message>
   <source>route only</source>
   <translation>仅路线</translation>
  </message>
  <message>
   <source>s</source>
   <translation>秒</translation>
  </message>
  <message>
   <source>same object and time as another fix</source>
   <translation>与另一定位点的目标和时间相同</translation>
  </message>
  <message>
   <source>separate from weekdays</source>
   <translation>与周一至周五分开</translation>
  </message>
  <message>
   <source>slow</source>
   <translation>慢速</translation>
  </message>
  <message>
   <source>split,segment,points to path,line,journey</source>
   <translation>切分,分段,点转路径,线,行程</translation>
  </message>
  <message>
   <source>stop,dwell,stay point,berth,place,visit</source>
   <translation>停止,驻留,停留点,泊位,地点,到访</translation>
  </message>
  <message>
   <source>summary,statistics,quality,overview,sampling,gaps,profile</source>
   <translation>汇总,统计,质量,概览,采样,数据缺口,概况</translation>
  </message>
  <message>
   <source>the height, in metres unless its name or the layout says feet</source>
   <translation>高度（单位为米，除非列名或布局表明是英尺）</translation>
  </message>
  <message>
   <source>the id of each moving object</source>
   <translation>每个移动对象的 ID</translation>
  </message>
  <message>
   <source>the latitude or northing, or both coordinates</source>
   <translation>纬度或北坐标（或两个坐标）</translation>
  </message>
  <message>
   <source>the longitude or easting, or both coordinates</source>
   <translation>经度或东坐标（或两个坐标）</translation>
  </message>
  <message>
   <source>the name of each object</source>
   <translation>每个对象的名称</translation>
  </message>
  <message>
   <source>the reported course, in degrees clockwise from north</source>
   <translation>报告的航向（自北顺时针的度数）</translation>
  </message>
  <message>
   <source>the reported error: metres, an Argos class or HDOP</source>
   <translation>报告的误差（米、Argos 等级或 HDOP）</translation>
  </message>
  <message>
   <source>the reported speed over ground</source>
   <translation>报告的对地速度</translation>
  </message>
  <message>
   <source>the time of day, if the time field holds only the date</source>
   <translation>时刻（当时间字段只有日期时）</translation>
  </message>
  <message>
   <source>the time of each fix, or only its date</source>
   <translation>每个轨迹点的时间（或仅日期）</translation>
  </message>
  <message>
   <source>the visit's object has no track in the input</source>
   <translation>该到访的对象在输入中没有轨迹</translation>
  </message>
  <message>
   <source>together,association,network,strength,tier</source>
   <translation>共现,关联,网络,关联强度,等级</translation>
  </message>
  <message>
   <source>together,pair,association,accompany,co-location</source>
   <translation>共现,对象对,关联,伴随,同位</translation>
  </message>
  <message>
   <source>track,trajectory,movement</source>
   <translation>轨迹,移动,track,trajectory,movement</translation>
  </message>
  <message>
   <source>transit,passage line,screenline,count,tripwire,cordon</source>
   <translation>通过,通过线,核查线,计数,绊线,警戒线</translation>
  </message>
  <message>
   <source>utilization distribution,AKDE,BBMM,KDE,MCP,territory,core area,wildlife</source>
   <translation>利用分布,AKDE,BBMM,KDE,MCP,领域,核心区,野生动物,家域</translation>
  </message>
  <message>
   <source>very fast</source>
   <translation>极快</translation>
  </message>
  <message>
   <source>very slow</source>
   <translation>极慢</translation>
  </message>
  <message>
   <source>{abnormal:,} of {count:,} {count:trip|trips} {abnormal:is|are} abnormal.</source>
   <translation>{count:,} 个行程中有 {abnormal:,} 个异常。</translation>
  </message>
  <message>
   <source>{alerts:,} {alerts:alert|alerts} in {incidents:,} {incidents:incident|incidents} {alerts:was|were} raised for {alerted:,} of {total:,} scored {total:object|objects}.</source>
   <translation>在 {total:,} 个已评分对象中，{alerted:,} 个对象产生了 {alerts:,} 条告警，分属 {incidents:,} 个事件组。</translation>
  </message>
  <message>
   <source>{clusters:,} {clusters:cluster was|clusters were} found in {trips:,} {trips:trip|trips}. {abnormal:,} {abnormal:trip is|trips are} abnormal (in no cluster), and {suspicious:,} {suspicious:is|are} suspicious (between two clusters).</source>
   <translation>在 {trips:,} 个行程中发现 {clusters:,} 个簇。{abnormal:,} 个行程异常（不属于任何簇），{suspicious:,} 个行程可疑（介于两个簇之间）。</translation>
  </message>
  <message>
   <source>{clusters:,} {clusters:cluster|clusters} and {abnormal:,} abnormal {abnormal:trip|trips}.</source>
   <translation>{clusters:,} 个簇，{abnormal:,} 个异常行程。</translation>
  </message>
  <message>
   <source>{count:,} current {count:track has|tracks have} no prediction, because {count:its|their} last fix is too long before the prediction time.</source>
   <translation>有 {count:,} 条当前轨迹没有预测结果，因为其最后一个轨迹点距预测时刻太久。</translation>
  </message>
  <message>
   <source>{count:,} of the {total:,} {total:trip|trips} {count:begins or ends|begin or end} at a gap or at the start or end of the record, not at a stay, so the true origin or destination is unknown. To exclude such trips, run 'Build trips', and use only the trips that have values in both from_place and to_place.</source>
   <translation>{total:,} 个行程中有 {count:,} 个始于或止于数据缺口或记录的首尾，而非停留处，因此其真实起点或终点未知。要排除这类行程，请运行“构建行程”，并仅使用 from_place 和 to_place 均有值的行程。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} objects are shown.</source>
   <translation>显示了 {total:,} 个对象中的 {count:,} 个。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:berth|berths}, sorted by the number of calls. A call that uses several berths counts at each of them.</source>
   <translation>共 {total:,} 个泊位中的 {count:,} 个，按挂靠次数排序。使用多个泊位的挂靠在每个泊位各计一次。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:cluster|clusters}, sorted by size.</source>
   <translation>显示 {total:,} 个簇中的 {count:,} 个，按大小排序。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects} {count:has|have} a long sampling interval of about {time}.</source>
   <translation>{total:,} 个对象中有 {count:,} 个的采样间隔较长，约为 {time}。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects} {count:has|have} no call, because no stay at a berth or at anchor was found.</source>
   <translation>{total:,} 个对象中有 {count:,} 个没有挂靠记录，因为未发现在泊位或锚地的停留。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects} {count:has|have} position noise of about {noise:,.0f} m.</source>
   <translation>{total:,} 个对象中有 {count:,} 个的位置噪声约为 {noise:,.0f} m。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects} {count:was|were} tested. The test data is the last part of each object's own track.</source>
   <translation>测试了 {total:,} 个对象中的 {count:,} 个。测试数据是各对象自身轨迹的最后一部分。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects} {count:was|were} tested. The test data starts at {time}.</source>
   <translation>测试了 {total:,} 个对象中的 {count:,} 个。测试数据从 {time} 开始。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects} {count:was|were} tracked only briefly, for a median of {time}.</source>
   <translation>{total:,} 个对象中有 {count:,} 个跟踪时间很短，中位数为 {time}。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects}, each with up to its last {days} days. Dates and times are in {zone}. The output 'Daily statistics' has all objects and days.</source>
   <translation>共 {total:,} 个对象中的 {count:,} 个，每个最多显示其最后 {days} 天。日期和时间采用 {zone}。输出“每日统计”包含所有对象和日期。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects}, sorted by the amount of data. Rows are time slots in local time, and columns are days of the week.</source>
   <translation>显示 {total:,} 个对象中的 {count:,} 个，按数据量排序。行是本地时间的时间段，列是星期。</translation>
  </message>
  <message>
   <source>{count:,} of {total:,} {total:object|objects}, sorted by the time of the first fix. An object was not tracked where its row is white. 'Moving' includes the gaps within trips.</source>
   <translation>显示 {total:,} 个对象中的 {count:,} 个，按第一个轨迹点的时间排序。白色表示该对象当时没有记录。“移动”包括行程内的数据缺口。</translation>
  </message>
  <message>
   <source>{count:,} other {count:object has|objects have} no prediction, because {count:it is|they are} stationary or {count:its|their} last fix is too long before the prediction time.</source>
   <translation>另有 {count:,} 个对象没有预测结果，因为其处于静止状态，或最后一个轨迹点距预测时刻太久。</translation>
  </message>
  <message>
   <source>{count:,} other {count:object has|objects have} no prediction, because {count:its|their} last fix is too long before the prediction time.</source>
   <translation>另有 {count:,} 个对象没有预测结果，因为其最后一个轨迹点距预测时刻太久。</translation>
  </message>
  <message>
   <source>{count:,} possible {count:crossing was|crossings were} not counted, because the object changed sides of a gate during a gap, and may have passed around it. To count {count:it|them}, set {parameter} to the length of those gaps, or move the gate to where the data coverage is better.</source>
   <translation>有 {count:,} 次可能的穿越未计入，因为对象在数据缺口期间到了断面另一侧，可能是绕过了断面。若要计入，请把 {parameter} 设为这些数据缺口的时长，或把断面移到数据覆盖更好的位置。</translation>
  </message>
  <message>
   <source>{count:,} possible {count:visit was|visits were} left out, because the straight line across a gap passes through the zone, but the true path may have missed it. To include {count:it|them}, set {parameter} to the length of those gaps.</source>
   <translation>有 {count:,} 次可能的到访未列出，因为跨越数据缺口的直线经过该区域，但真实路径可能并未经过。若要列出，请把 {parameter} 设为这些数据缺口的时长。</translation>
  </message>
  <message>
   <source>{count:,} {count:alert|alerts}.</source>
   <translation>{count:,} 条告警。</translation>
  </message>
  <message>
   <source>{count:,} {count:gap was|gaps were} not filled with points, because the position in {count:it|them} is too uncertain.</source>
   <translation>有 {count:,} 个数据缺口未填补点，因为其间的位置太不确定。</translation>
  </message>
  <message>
   <source>{count:,} {count:object has|objects have} too many patterns if a pattern may skip visits. Only {count:its|their} patterns of consecutive visits are listed, with 0 in the field max_skip.</source>
   <translation>若允许模式跳过到访，有 {count:,} 个对象的模式过多。仅列出其由连续到访构成的模式，字段 max_skip 为 0。</translation>
  </message>
  <message>
   <source>{count:,} {count:object is|objects are} not included, because {count:its|their} last fix is too long before the prediction time.</source>
   <translation>有 {count:,} 个对象未包括在内，因为其最后一个轨迹点比预测时刻早得太多。</translation>
  </message>
  <message>
   <source>{count:,} {count:object|objects} travelled mostly where there is too little training data to score {count:it|them}.</source>
   <translation>有 {count:,} 个对象主要在训练数据过少、无法评分的位置移动。</translation>
  </message>
  <message>
   <source>{count:,} {count:row|rows} {count:is|are} marked as invalid (the field 'visible' is false), but {count:is|are} used because {parameter} is not ticked.</source>
   <translation>有 {count:,} 行被标记为无效（字段“visible”为 false），但因未勾选 {parameter} 而仍被使用。</translation>
  </message>
  <message>
   <source>{count:,} {count:step|steps} between consecutive fixes {count:is|are} too fast to be real movement of {count:its|their} object, so no positions are interpolated along {count:it|them}.</source>
   <translation>相邻轨迹点之间有 {count:,} 段位移速度过快，不可能是对象的真实移动，因此不沿这些位移插值。</translation>
  </message>
  <message>
   <source>{count:,} {count:trip begins or ends|trips begin or end} outside the zones, and {count:is|are} not counted.</source>
   <translation>有 {count:,} 个行程的起点或终点在区域之外，未被计入。</translation>
  </message>
  <message>
   <source>{distance} of travel is not counted in any hexagon, because it lies in gaps in which the path is too uncertain. Larger hexagons include more of it.</source>
   <translation>有 {distance} 的行程未计入任何六边形，因为它位于路径太不确定的数据缺口内。六边形越大，计入的部分越多。</translation>
  </message>
  <message>
   <source>{duration} ago</source>
   <translation>{duration}前</translation>
  </message>
  <message>
   <source>{duration} per second</source>
   <translation>每秒 {duration}</translation>
  </message>
  <message>
   <source>{file} is not a GeoPackage or SQLite file, so it cannot contain a named table. Enter the file path without a table name.</source>
   <translation>{file} 不是 GeoPackage 或 SQLite 文件，不能包含命名的表。请输入不带表名的文件路径。</translation>
  </message>
  <message>
   <source>{file} would share the projection file {prj} with an existing layer in another CRS. Choose another file name.</source>
   <translation>{file} 将与另一坐标参照系下的现有图层共用投影文件 {prj}。请选择其他文件名。</translation>
  </message>
  <message>
   <source>{format} truncates text after {max_bytes:,} bytes, and the field '{field}' has longer values. Save this output as a GeoPackage.</source>
   <translation>{format} 会截断超过 {max_bytes:,} 字节的文本，而字段“{field}”含有更长的值。请将此输出保存为 GeoPackage。</translation>
  </message>
  <message>
   <source>{format} would remove the leading or trailing spaces of the id '{value}'. Save this output as a GeoPackage.</source>
   <translation>{format} 会删除 ID“{value}”的首尾空格。请将此输出保存为 GeoPackage。</translation>
  </message>
  <message>
   <source>{format} would round the number {value} in the field '{field}'. Save this output as a GeoPackage.</source>
   <translation>{format} 会对字段“{field}”中的数值 {value} 进行舍入。请将此输出保存为 GeoPackage。</translation>
  </message>
  <message>
   <source>{fraction:.1%} of the tracked time ({duration} over all objects) was not searched, because the fixes are too sparse to interpolate and other objects have no simultaneous fixes. Pairs that record at different times may be missing. A larger encounter distance allows more interpolation.</source>
   <translation>{fraction:.1%} 的跟踪时间（所有对象合计 {duration}）未被搜索，因为轨迹点过于稀疏而无法插值，且其他对象没有同时的轨迹点。记录时刻不同的对象对可能被遗漏。增大相遇距离可以进行更多插值。</translation>
  </message>
  <message>
   <source>{fraction:.1%} of the tracked time ({duration} over all objects) was not searched, because the positions are unknown or too uncertain for the encounter distance.</source>
   <translation>{fraction:.1%} 的跟踪时间（所有对象合计 {duration}）未被搜索，因为位置未知，或相对于相遇距离而言不确定度过大。</translation>
  </message>
  <message>
   <source>{label} (min)</source>
   <translation>{label}（分钟）</translation>
  </message>
  <message>
   <source>{level:g}% range</source>
   <translation>{level:g}% 活动范围</translation>
  </message>
  <message>
   <source>{low:,.0f} – {high:,.0f} {high:move|moves}</source>
   <translation>{low:,.0f} – {high:,.0f} 次移动</translation>
  </message>
  <message>
   <source>{low:,.0f} – {high:,.0f} {high:occurrence|occurrences}</source>
   <translation>出现 {low:,.0f} – {high:,.0f} 次</translation>
  </message>
  <message>
   <source>{low:,.0f} – {high:,.0f} {high:trip|trips}</source>
   <translation>{low:,.0f} – {high:,.0f} 个行程</translation>
  </message>
  <message>
   <source>{low:,.0f} – {high:,.0f} {high:visit|visits}</source>
   <translation>{low:,.0f} – {high:,.0f} 次到访</translation>
  </message>
  <message>
   <source>{low:,.3g} – {high:,.3g} h/km²</source>
   <translation>{low:,.3g} – {high:,.3g} 小时/km²</translation>
  </message>
  <message>
   <source>{median} (median; {minimum} to {maximum} depending on the object)</source>
   <translation>{median}（中位数；各对象为 {minimum} 至 {maximum}）</translation>
  </message>
  <message>
   <source>{metric} of '{method}'</source>
   <translation>“{method}”的{metric}</translation>
  </message>
  <message>
   <source>{name} (stationary since {time})</source>
   <translation>{name}（自 {time} 起静止）</translation>
  </message>
  <message>
   <source>{name} ({unit})</source>
   <translation>{name}（{unit}）</translation>
  </message>
  <message>
   <source>{name} comes from the loaded model: {value}.</source>
   <translation>{name} 来自已加载的模型：{value}。</translation>
  </message>
  <message>
   <source>{name} has no stored fixes (.fixes.npz file), so the new data is merged into its rows without recomputing the earlier data.</source>
   <translation>{name}没有保存的轨迹点（.fixes.npz 文件），因此新数据将直接并入其各行，不重新计算先前的数据。</translation>
  </message>
  <message>
   <source>{name} is {value}, as set by a Duration input of the Processing model.</source>
   <translation>{name} 为 {value}，由处理模型的“持续时间”输入设定。</translation>
  </message>
  <message>
   <source>{name} was derived from the data: {value}.</source>
   <translation>{name} 已根据数据推算：{value}。</translation>
  </message>
  <message>
   <source>{name}, range first used on {date}</source>
   <translation>{name}，{date} 首次利用的活动范围</translation>
  </message>
  <message>
   <source>{objects:,} {objects:object|objects}. The tab 'Results' lists {alerts:,} {alerts:alert|alerts}.</source>
   <translation>{objects:,} 个对象。“结果”选项卡列出了 {alerts:,} 条告警。</translation>
  </message>
  <message>
   <source>{object}, trip {trip}</source>
   <translation>{object}，行程 {trip}</translation>
  </message>
  <message>
   <source>{pairs:,} {pairs:pair|pairs} of objects came within {distance} of each other, in {count:,} {count:encounter|encounters}. {significant:,} {significant:pair was|pairs were} together for significantly longer than expected by chance (p &lt; {level:g}). Up to {level:.0%} of unrelated pairs can pass this test too.</source>
   <translation>{pairs:,} 对对象彼此接近到 {distance} 以内，共相遇 {count:,} 次。{significant:,} 对的共处时长显著高于随机期望（p &lt; {level:g}）。无关的对象对中也可能有至多 {level:.0%} 通过此检验。</translation>
  </message>
  <message>
   <source>{parameter} cannot be opened as a layer. Choose a vector layer, or check the path or URI. For a file of tracks that QGIS cannot open, run 'Import tracks'.</source>
   <translation>{parameter} 无法作为图层打开。请选择矢量图层，或检查路径或 URI。对于 QGIS 无法打开的轨迹文件，请运行“导入轨迹”。</translation>
  </message>
  <message>
   <source>{parameter} has M values, such as the times along a track, which {format} cannot hold. Save it as a GeoPackage or FlatGeobuf.</source>
   <translation>{parameter} 含有 M 值（如沿轨迹的时间），{format} 无法存储。请保存为 GeoPackage 或 FlatGeobuf。</translation>
  </message>
  <message>
   <source>{parameter} has no features that match its selection or filter.</source>
   <translation>{parameter} 没有符合其选择或过滤条件的要素。</translation>
  </message>
  <message>
   <source>{parameter} has no features.</source>
   <translation>{parameter} 没有要素。</translation>
  </message>
  <message>
   <source>{parameter} is '{value}', which is not a valid time, or is a local time that daylight saving skips or repeats. Write it with its UTC offset, such as 2024-03-31T14:30:00+02:00.</source>
   <translation>{parameter} 为“{value}”，它不是有效时间，或是因夏令时而被跳过或重复的本地时间。请写明 UTC 偏移，例如 2024-03-31T14:30:00+02:00。</translation>
  </message>
  <message>
   <source>{parameter} is a table with no geometry, which a {format} cannot hold. Save it as a GeoPackage or CSV.</source>
   <translation>{parameter} 是没有几何图形的表，{format} 无法存储。请保存为 GeoPackage 或 CSV。</translation>
  </message>
  <message>
   <source>{parameter} is in the input's CRS, which has no EPSG code, and {format} cannot hold such a CRS. Save it as a GeoPackage.</source>
   <translation>{parameter} 使用输入的坐标参照系，该坐标参照系没有 EPSG 代码，{format} 无法存储。请保存为 GeoPackage。</translation>
  </message>
  <message>
   <source>{parameter} is set in this run but was not set in the run that created PREVIOUS, or vice versa. Use the same layers in every update, or create a new result.</source>
   <translation>本次运行设置了 {parameter}，而创建 PREVIOUS 的运行未设置，或者相反。请在每次更新中使用相同的图层，或创建新结果。</translation>
  </message>
  <message>
   <source>{parameter} is the line layer '{name}', but this tool needs points, because lines do not contain the stays. Choose the original point layer. If the lines have a time for each vertex, run 'Import tracks' on their file.</source>
   <translation>{parameter} 是线图层“{name}”，但此工具需要点，因为线不包含停留。请选择原始点图层。如果线的每个顶点都有时间，请对其文件运行“导入轨迹”。</translation>
  </message>
  <message>
   <source>{parameter} is {value}, and must be a number from {min_value:g} to {max_value:g}.</source>
   <translation>{parameter} 为 {value}，但必须是 {min_value:g} 到 {max_value:g} 之间的数。</translation>
  </message>
  <message>
   <source>{parameter} receives the value {value:,.0f} from a model input, and its unit could be minutes or milliseconds. Save the model and run it again, so that the tool can read the type of that input.</source>
   <translation>{parameter} 从模型输入得到数值 {value:,.0f}，其单位可能是分钟，也可能是毫秒。请保存模型后重新运行，以便工具读取该输入的类型。</translation>
  </message>
  <message>
   <source>{parameter} would overwrite '{layer}', which the model reads or has written. Choose another file, or another table.</source>
   <translation>{parameter} 将覆盖模型要读取或已写出的“{layer}”。请选择其他文件或其他表。</translation>
  </message>
  <message>
   <source>{parameter} would overwrite {other_parameter}. Choose another file, or another table.</source>
   <translation>{parameter} 将覆盖 {other_parameter}。请选择其他文件或其他表。</translation>
  </message>
  <message>
   <source>{parameter} would replace {other_parameter}, and lose the fields that were added to it: {fields}. Save the output under another name, or remove those fields.</source>
   <translation>{parameter} 将替换 {other_parameter}，并丢失后来添加到其中的字段：{fields}。请以其他名称保存输出，或删除这些字段。</translation>
  </message>
  <message>
   <source>{path} is a directory, or is read-only. Choose another file.</source>
   <translation>{path} 是目录或为只读。请选择其他文件。</translation>
  </message>
  <message>
   <source>{problem}</source>
   <translation>{problem}</translation>
  </message>
  <message>
   <source>{reason}</source>
   <translation>{reason}</translation>
  </message>
  <message>
   <source>{reason}: {object}, {time}, {position} (score {score:.1f})</source>
   <translation>{reason}：{object}，{time}，{position}（评分 {score:.1f}）</translation>
  </message>
  <message>
   <source>{resolution} (hexagon centres about {spacing} apart)</source>
   <translation>{resolution}（六边形中心相距约 {spacing}）</translation>
  </message>
  <message>
   <source>{trips:,} {trips:trip|trips} by {objects:,} {objects:object|objects}. Median length {length}, duration {duration}, speed {speed}.</source>
   <translation>{objects:,} 个对象的 {trips:,} 个行程。中位数：长度 {length}，时长 {duration}，速度 {speed}。</translation>
  </message>
  <message>
   <source>{trips:,} {trips:trip|trips} by {objects:,} {objects:object|objects}. Median length {length}.</source>
   <translation>{objects:,} 个对象的 {trips:,} 个行程。长度中位数为 {length}。</translation>
  </message>
  <message>
   <source>{value:,.0f} days</source>
   <translation>{value:,.0f} 天</translation>
  </message>
  <message>
   <source>{value:,.0f} km</source>
   <translation>{value:,.0f} 千米</translation>
  </message>
  <message>
   <source>{value:,.0f} m</source>
   <translation>{value:,.0f} 米</translation>
  </message>
  <message>
   <source>{value:,g} NM</source>
   <translation>{value:,g} 海里</translation>
  </message>
  <message>
   <source>{value:,g} km/h</source>
   <translation>{value:,g} 千米/时</translation>
  </message>
  <message>
   <source>{value:,g} kn</source>
   <translation>{value:,g} 节</translation>
  </message>
  <message>
   <source>{value:.0f} min</source>
   <translation>{value:.0f} 分钟</translation>
  </message>
  <message>
   <source>{value:.2g} h</source>
   <translation>{value:.2g} 小时</translation>
  </message>
  <message>
   <source>{value:.2g} km</source>
   <translation>{value:.2g} 千米</translation>
  </message>
  <message>
   <source>{value:.2g} m</source>
   <translation>{value:.2g} 米</translation>
  </message>
  <message>
   <source>{value:.3g} s</source>
   <translation>{value:.3g} 秒</translation>
  </message>
  <message>
   <source>{value:g} h</source>
   <translation>{value:g} 小时</translation>
  </message>
  <message>
   <source>{value:g} m</source>
   <translation>{value:g} 米</translation>
  </message>
  <message>
   <source>{value:g} min</source>
   <translation>{value:g} 分钟</translation>
  </message>
 </context>
</TS>