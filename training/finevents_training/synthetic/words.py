"""Word lists that names are composed from. A repeated word is drawn more often."""


def _words(text: str) -> list[str]:
    return text.split()


CITIES = _words(
    "北京 上海 深圳 广州 杭州 南京 苏州 宁波 成都 重庆 武汉 西安 天津 青岛 厦门 "
    "长沙 合肥 郑州 济南 福州 无锡 常州 佛山 东莞 珠海 沈阳 大连 长春 哈尔滨 昆明 "
    "贵阳 南宁 南昌 太原 石家庄 兰州 银川 西宁 拉萨 海口 乌鲁木齐 呼和浩特 烟台 "
    "潍坊 绍兴 嘉兴 台州 温州 芜湖 洛阳 宜昌 襄阳 株洲 绵阳 宜宾 赣州 惠州 泉州 "
    "唐山 包头 盐城 南通 徐州 榆林 遵义 柳州"
)
PROVINCES = _words(
    "广东 浙江 江苏 山东 四川 湖北 湖南 河南 河北 福建 安徽 江西 陕西 山西 辽宁 "
    "吉林 黑龙江 云南 贵州 甘肃 青海 海南"
)
DISTRICTS = _words(
    "朝阳 南山 西湖 滨江 江北 新城 城关 东港 金水 龙华 青山 长宁 高新 临江 海陵 白云"
)
TRADES = _words(
    "科技 科技 电子 医药 药业 生物 医疗 能源 电气 电力 化工 化学 新材 环保 环境 "
    "智能 信息 软件 通信 光电 精密 机械 重工 汽车 食品 农业 牧业 矿业 钢铁 建设 "
    "地产 置业 物流 传媒 文化 教育 旅游 纺织 家居 锂业 新能 数据 半导体 航空 燃气 "
    "水务 制药 材料 装备 生态 纸业 酒业 煤业 海运 微电 网络 健康"
)
INDUSTRIES = _words(
    "光伏 房地产 钢铁 煤炭 化工 医药 半导体 新能源汽车 锂电池 风电 造船 纺织 零售 "
    "餐饮 航运 物流 教育 影视 游戏 白酒 家电 水泥 造纸 养殖 服装 建筑 储能 机器人 "
    "医疗器械 有色金属 环保 旅游 乳制品 消费电子"
)
POSITIONS = _words(
    "控股股东 控股股东 控股股东 实际控制人 实控人 大股东 第一大股东 第二大股东 "
    "第三大股东 持股5%以上股东 间接控股股东 二股东"
)
TITLES = _words(
    "董事长 董事长 副董事长 董事 独立董事 监事 监事会主席 总经理 副总经理 总裁 "
    "副总裁 财务总监 董事会秘书 董秘 执行董事 总工程师 首席执行官 职工代表监事 "
    "常务副总经理"
)
ROUNDS = _words(
    "天使轮 天使轮 种子轮 Pre-A轮 A轮 A轮 A轮 A+轮 A1轮 Pre-B轮 B轮 B轮 B+轮 B2轮 "
    "C轮 C轮 C+轮 D轮 E轮 F轮 Pre-IPO轮 天使+轮"
)
FUND_ENDINGS = _words("资本 资本 资本 创投 创投 投资 基金 资产 产投 金控 创新 产业基金")
PARTNERSHIPS = _words(
    "股权投资合伙企业 创业投资合伙企业 投资中心 企业管理合伙企业 "
    "股权投资基金合伙企业 产业投资基金 投资管理中心 企业管理咨询中心"
)
PLANS = _words("集合资金信托计划 资产管理计划 私募证券投资基金 单一资金信托 定向资产管理计划")
BANKS = _words("工商 建设 农业 交通 招商 兴业 民生 光大 浦发 中信 华夏 广发 浙商 渤海 邮储")
LATIN_SYLLABLES = _words(
    "al ar bel cor da del en fi gen hel in jo ka lu lex mar mi nor no on pel qui ra "
    "ro sen sol ta ter tri ul ve vis wel xo yan zen tech tron via max"
)
LATIN_TRADES = _words(
    "Energy Capital Holdings Labs Systems Pharma Mining Group Partners AI Bio Motors Global"
)
STARTUP_ENDINGS = _words(
    "科技 科技 智能 生物 医疗 机器人 半导体 出行 汽车 咖啡 数据 网络 能源 航天 医药 "
    "云 健康 互娱 优选 教育 微电子 动力"
)
WORKS = _words(
    "污水处理厂 轨道交通信号系统 高速公路改扩建 生活垃圾焚烧发电 智慧城市 "
    "河道综合治理 海上风电 光伏电站 储能电站 数据中心 环卫一体化 棚户区改造 "
    "综合管廊 医院新院区 供水管网 园林景观 配电网改造 智能交通 产业园基础设施 "
    "机场航站楼 集中供热 港区码头"
)
COURTS = _words(
    "{city}市中级人民法院 {city}市中级人民法院 {province}省{city}市中级人民法院 "
    "{city}中院 {city}中院 {province}省高级人民法院 {province}高院 "
    "{city}市{district}区人民法院 {city}{district}法院 {city}市第一中级人民法院 "
    "{city}金融法院 {city}市中院 最高人民法院 {city}二中院"
)
AGENCIES = _words(
    "{city}市人民政府 {city}市政府 {city}市{district}区人民政府 {city}高新区管委会 "
    "{city}经济技术开发区管理委员会 {city}市交通运输局 {city}市住房和城乡建设局 "
    "{city}市水务集团有限公司 {city}市轨道交通集团有限公司 {city}地铁 "
    "国网{province}省电力有限公司 {province}省交通投资集团 {city}市城市管理局 "
    "{city}市公安局 {city}城投 {province}移动 {city}市第一人民医院 {city}港务集团 "
    "{province}省能源集团有限公司 {city}理工大学"
)
PROJECTS = _words(
    "{city}{works}项目 {city}市{works}工程 {city}市{district}区{works}PPP项目 "
    "{works}EPC总承包项目 {city}{works}二期工程 {province}{works}项目第{n}标段 "
    "{works}项目 {city}{works}设备采购项目"
)
BRAND_CHARACTERS = (
    "华中天金东新海长大宏恒泰安康达利瑞丰盛隆兴昌源润通联合汇嘉美德信诚科创博远鼎晟"
    "凯铭宇辰星光明阳云山川江河湖龙凤鹏鸿翔腾飞正元亚欧太永万百千佳优卓越锦绣银宝鑫"
    "森林松柏清澜沃威力迈拓启智睿思奥赛特迪朗晶蓝青紫红祥福和同众友世纪方圆南北西神"
    "雅乐景维立高富荣"
)
STARTUP_CHARACTERS = (
    "小云智星灵犀深蓝极光微芯量子图数链易快好鲜橙果象鲸鹿蜂鸟猫鱼米豆木知行未来初心"
    "壹零元启擎熵矩阵沐曦翼跃途享趣"
)
SOUND_CHARACTERS = (
    "阿埃艾安奥巴贝本比波伯布达戴德迪杜多恩尔法菲费芬弗福盖格哈汉赫霍加杰卡凯科克库"
    "拉莱兰朗雷里利林卢鲁伦罗洛马迈曼梅蒙米莫姆纳尼诺帕佩普奇乔瑞萨赛森施斯索塔泰特"
    "托瓦威韦维沃西希亚伊泽"
)
SURNAMES = (
    "王王李李张张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖田董潘"
    "袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈钟姜崔谭陆范汪廖石金韦贾夏付方邹熊白孟秦邱侯江"
    "尹薛闫段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫孔向常汤俞施柯阮"
)
GIVEN_CHARACTERS = (
    "伟强军勇杰涛明超平刚华建国文志海峰波辉鹏飞斌宇浩凯俊健永新东庆春晓小德立忠荣成"
    "林松云龙祥宏振兴卫红芳娜敏静丽艳娟霞秀英玲萍燕琴梅兰慧洁雪莉婷琳颖怡欣瑜晨阳锋"
    "毅坤铭泽瑞嘉子一少世家学光正培继"
)
LATIN_SUFFIXES = [" Inc.", " Limited", " Ltd.", " GmbH", " LLC", " S.A.", " Pte. Ltd.", "公司"]
HOLDING_ENDINGS = [
    ("集团", "集团"),
    ("集团", "控股集团"),
    ("控股", "控股"),
    ("控股", "投资控股"),
    ("投资", "投资"),
    ("投资", "投资管理"),
    ("实业", "实业"),
    ("资管", "资产管理"),
    ("国投", "国有资本投资运营"),
    ("创投", "创业投资"),
]
